// Calls of CUDA's C functions, from Python's description of their arguments.
#include <bit>

#include "python/gpu.h"

namespace rushlight::gpu {
namespace {

constexpr size_t kMostArguments = 16;
// As in `_backends/cuda/descriptors.py`.
constexpr int64_t kUnmapped = int64_t{1} << 55;

Object* stream_mark;

std::span<const int64_t> words_in(Object* bytes) {
  if (!PyBytes_Check(py(bytes)) || PyBytes_GET_SIZE(py(bytes)) % 8) fail<WrongType>("launch: expected whole words.");
  return {reinterpret_cast<const int64_t*>(PyBytes_AS_STRING(py(bytes))), size_t(PyBytes_GET_SIZE(py(bytes)) / 8)};
}

// Calls a C function whose parameters are all integers or pointers, and returns its status.
int call_foreign(int64_t function, std::span<const int64_t> args) {
  // On every platform that CUDA has, each takes a whole register or word of the stack, and the caller removes them.
  std::array<int64_t, kMostArguments> padded{};
  std::ranges::copy(args, padded.begin());
  return std::apply([=](auto... each) { return reinterpret_cast<int (*)(decltype(each)...)>(function)(each...); },
                    padded);
}

// Lays out what `launch` in `_native.pyi` describes.
class Packer {
 public:
  Launch launch;

  void add_call(Object* call) {
    Args args;
    if (!host::read_items(call, args) || args.empty()) fail<WrongType>("launch: a call starts with its function.");
    const Launch::Call made{int(words().size()), int(args.size())};
    for (Object* arg : args) add(arg);
    if (args.size() > 1 + kMostArguments || words().size() != made.first + args.size()) {
      fail<WrongType>("launch: a function takes up to ", kMostArguments, " arguments of one word each.");
    }
    launch.calls.push_back(made);
    for (size_t k = 0; k < pointed_.size(); ++k) {
      const auto [word, list] = pointed_[k];
      words()[word] = 8 * words().size();
      add_items(list);
    }
    pointed_.clear();
  }

  // Makes the addresses relative to the slots of the recording.
  void relocate(Recording& recording) {
    for (const auto& [word, descriptor] : descriptors_) {
      Block* const block = block_of(descriptor);
      if (block->recording == &recording) {
        launch.addresses.push_back({word, block->slot});
        words()[word] -= recording.slots[block->slot].second;
      } else {
        recording.is_repeatable &= block->is_constant;
        launch.kept.push_back(block);
      }
    }
  }

 private:
  std::vector<int64_t>& words() { return launch.words; }

  void add_items(Object* sequence) {
    Args items;
    host::read_items(sequence, items);
    for (Object* item : items) add(item);
  }

  void add(Object* value) {
    PyObject* const object = py(value);
    const int word = words().size();
    if (PyLong_Check(object)) return words().push_back(read_int(value));
    if (PyTuple_Check(object)) return add_items(value);
    if (PyBytes_Check(object))
      return void(words().insert(words().end(), words_in(value).begin(), words_in(value).end()));
    if (PyCallable_Check(object)) {
      Object* const args[] = {recording && recording->extra ? recording->extra : host::none};
      add(host::call(value, args));
      return launch.late.push_back({word, int(words().size()) - word, value});
    }
    words().push_back(0);
    if (value->type == descriptor_type) {
      words()[word] = reinterpret_cast<intptr_t>(PyArray_DATA(numpy(value))) - kUnmapped;
      descriptors_.emplace_back(word, numpy(value));
    } else if (PyList_Check(object)) {
      launch.inner.push_back(word);
      pointed_.emplace_back(word, value);
    } else if (PyFloat_Check(object)) {
      words()[word] = std::bit_cast<int64_t>(PyFloat_AS_DOUBLE(object));
    } else if (value == stream_mark) {
      launch.streams.push_back(word);
    } else if (value != host::none) {
      fail<WrongType>("launch: a ", type_name(value), " cannot be passed to a GPU.");
    }
  }

  std::vector<std::pair<int, Object*>> pointed_;
  std::vector<std::pair<int, PyArrayObject*>> descriptors_;
};

// `(kept, *calls)`
Ref<Object> launch_now(Args args) {
  Packer packer;
  for (Object* call : args.subspan(1)) packer.add_call(call);
  const Queue queue = Queue::current();
  std::vector<int64_t> filled = packer.launch.words;
  packer.launch.run(filled, queue.stream);
  if (recording && recording->is_repeatable) {
    packer.launch.kept.push_back(args[0]), packer.relocate(*recording);
    recording->add({.sort = Replay::Step::kLaunch, .launch = std::make_shared<Launch>(std::move(packer.launch))},
                   queue);
  }
  return host::none;
}

}  // namespace

Object* driver = nullptr;
void* descriptor_type = nullptr;

Queue Queue::current() {
  static Object* const current_stream = attribute(driver, "current_stream").release();
  static PyObject* const name = py(host::intern("ptr"));
  static const int64_t current_context = read_int(host::ask<"address_of">(driver, host::intern("cuCtxGetCurrent")));
  Queue queue{.stream = read_int(checked(PyObject_GetAttr(py(host::call(current_stream, {})), name)))};
  call_foreign(current_context, std::array{int64_t(&queue.context)});
  return queue;
}

void Launch::fill_late(std::span<int64_t> filled, Object* extra) const {
  for (const auto& [word, count, function] : late) {
    Object* const args[] = {extra ? extra : host::none};
    const Ref<Object> bytes = host::call(function, args);
    if (words_in(bytes).size() != size_t(count)) fail("launch: an argument has changed its size.");
    std::ranges::copy(words_in(bytes), filled.begin() + word);
  }
}

void Launch::run(std::span<int64_t> filled, int64_t stream) const {
  for (int word : inner) filled[word] += reinterpret_cast<intptr_t>(filled.data());
  for (int word : streams) filled[word] = stream;
  for (const auto [first, count] : calls) {
    const int status = call_foreign(filled[first], filled.subspan(first + 1, count - 1));
    if (status) host::ask<"refuse">(driver, make_int(filled[first]), make_int(status));
  }
}

RUSHLIGHT_BINDINGS(module) {
  stream_mark = checked(PyObject_CallNoArgs(py(&PyBaseObject_Type))).release();
  module.attr("STREAM") = nb::handle(py(stream_mark));
  define<1>(module, "drive_gpus", [](Args args) {
    driver = args[0] == host::none ? nullptr : Ref(args[0]).release();
    if (driver) descriptor_type = attribute(driver, "descriptor").release();
    return host::none;
  });
  define<2, 16>(module, "launch", [](Args args) { return launch_now(args); });
}

}  // namespace rushlight::gpu
