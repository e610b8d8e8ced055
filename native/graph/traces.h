// The cache of all compiled functions: a trie whose paths are sequences of deferred calls. It holds layouts and
// attributes, and never a tensor, so nothing in it can go stale.
#pragma once

#include <unordered_map>

#include "graph/operation.h"
#include "graph/program.h"

namespace rushlight::graph {

struct Step;

// What a backward pass came to: where it left the trace, and what it had for each leaf or target.
struct Shortcut {
  struct Gradient {
    enum Sort : uint8_t { kNone, kAdded, kNew } sort = kNone;
    Ref<Array> model;
    Place place;
    int64_t storage_size;
  };

  Step* end;
  // Rules may branch on a number that was saved, so it must keep its value, unless it is only passed on to calls.
  std::vector<std::optional<double>> saved_scalars;
  std::vector<std::pair<int, int>> passed_on;  // To a place in `scalars`, from one among the saved.
  std::vector<Ref<Object>> scalars;
  std::vector<const Step*> checked;
  std::vector<Gradient> gradients;
};

struct Step {
  Step* parent = nullptr;
  Operation* operation = nullptr;
  std::vector<Place> places;  // Of its operands. Inputs are given slots as they first appear, and then its results are.
  // Totals of the trace that ends here.
  int length = 0, slot_count = 0;
  int64_t work = 0;

  Step* likely_next = nullptr;
  std::vector<std::shared_ptr<Program>> programs;  // The best first.
  std::unique_ptr<Shortcut> shortcut;
  int64_t shortcut_misses = 0;

  std::vector<const Step*> trace() const;
};

class Traces {
 public:
  // The current cache. A full one is replaced, and lasts while a thread still follows it.
  static const std::shared_ptr<Traces>& current();
  static void forget_all();

  Step root;

  Operation* find(Shape key) const;
  void add(std::unique_ptr<Operation> operation);
  Step* find(const Step& parent, const Operation& operation, std::span<const Place> places) const;
  Step& add(Step& parent, Operation& operation, std::span<const Place> places, int slot_count);
  void add(Step& end, std::shared_ptr<Program> program);

  // In entries of about 200 bytes.
  int64_t size() const { return size_; }
  bool is_full() const { return size_ > kMostEntries; }

 private:
  static constexpr int64_t kMostEntries = 200'000;

  std::unordered_multimap<uint64_t, std::unique_ptr<Operation>> operations_;
  std::unordered_multimap<uint64_t, std::unique_ptr<Step>> steps_;
  int64_t size_ = 0;
};

}  // namespace rushlight::graph
