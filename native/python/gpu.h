// Driving a GPU without Python.
//
// Python's forward of a primitive only allocates memory and makes *launches*: calls of CUDA's C functions. While it
// runs, these are recorded with their addresses counted from those of the operands. A later call with the same layouts
// is *replayed* from that record.
//
// None of this links to CUDA. `_backends/cuda/libraries.py` finds the functions, and memory comes from CuPy's pool.
#pragma once

#include <functional>

#include "python/core.h"

namespace rushlight::gpu {

using namespace core;
using core::Array;

// `_backends/cuda/memory.py` lists its attributes. Null until a GPU is used, and in the fork of a process.
extern Object* driver;
extern void* descriptor_type;

// Where this thread's launches go now.
struct Queue {
  int64_t context = 0, stream = 0;

  static Queue current();
};

// Memory.

struct Recording;

// One allocation. It is the owner of a storage, or else the `block` of the NumPy array that is.
struct Block : Object {
  Ref<Object> allocation, owner, streams;
  int64_t address = 0, counted = 0;
  int device = 0;
  bool shared = false, is_constant = false;
  // Set while a recording knows it as one of its slots.
  Recording* recording = nullptr;
  int slot = 0;

  ~Block();
};

extern PyTypeObject block_type;

// Null if the memory is not a GPU's.
Block* block_of(const Storage& storage);
Block* block_of(PyArrayObject* descriptor);
Ref<Block> allocate(int64_t bytes, int device);

// Launches.

// Some calls of C functions, with the words of their arguments and of all that those point to.
struct Launch {
  struct Call {
    int first, count;  // The function, and then its arguments.
  };
  struct Address {
    int word, slot;
  };
  struct Late {
    int word, count;
    Ref<Object> function;
  };

  std::vector<int64_t> words;
  std::vector<Call> calls;
  // The words that point to other words, and those that hold the stream.
  std::vector<int> inner, streams;
  std::vector<Address> addresses;
  std::vector<Late> late;
  std::vector<Ref<Object>> kept;

  // Asks for the words that are new at every launch.
  void fill_late(std::span<int64_t> filled, Object* extra) const;
  void run(std::span<int64_t> filled, int64_t stream) const;
};

// Replays.

struct Replay {
  struct Step {
    enum { kAllocate, kRelease, kLaunch } sort;
    int slot;
    int64_t bytes;
    std::shared_ptr<const Launch> launch;
  };
  struct Result {
    int slot;
    Ref<Array> model;  // Its storage has a size and no memory.
  };

  std::vector<Step> steps;
  std::vector<Result> results;
  bool is_tuple = false;
  int slot_count = 0, device = 0;
  int64_t context = 0;
  Ref<Object> identity;
};

struct Recording {
  Replay replay;
  // For each slot: its block while that lives, and the address from which the slot's are counted.
  std::vector<std::pair<Block*, int64_t>> slots;
  Object* extra = nullptr;
  bool is_repeatable = true;

  void add_slot(Block& block, int64_t origin);
  void add(Replay::Step step, const Queue& queue);
};

extern constinit thread_local Recording* recording;

// Gives the results of a call from its replay. If there is none, `body` gives them, and returns false if it has
// declined.
bool replay_or_run(Object* identity, Args args, Object* extra, Results& results, const std::function<bool()>& body);

}  // namespace rushlight::gpu
