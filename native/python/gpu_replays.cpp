// Recording what a forward asks of a GPU, and doing the same again for other operands with the same layouts.
#include <unordered_map>

#include "core/layouts.h"
#include "python/gpu.h"

namespace rushlight::gpu {
namespace {

// A number among the arguments is part of the key, so a program can make keys without end.
constexpr size_t kMostReplays = 1 << 13;

struct Hash : std::hash<std::string_view> {
  using is_transparent = void;
};
using Replays = std::unordered_map<std::string, std::shared_ptr<const Replay>, Hash, std::equal_to<>>;
Replays& replays = *new Replays;

// Stands for the settings that forwards read, such as TF32.
int64_t mode = 0;

// All that a forward may depend on. Operands in one block have one slot, and their distance is part of the key.
struct Call {
  Words key;
  Small<Ref<Block>, 16> blocks;
  Small<int64_t, 16> addresses;

  bool read(Object* identity, Args args) {
    static Object* const generator = attribute(driver, "default_generator").release();
    key.push_back(mode), key.push_back(reinterpret_cast<intptr_t>(identity));
    std::unordered_map<Block*, size_t> many;
    for (Object* arg : args) {
      const Tensor* const tensor = as_tensor(arg);
      if (arg == generator) {
        key.push_back(-1);
      } else if (tensor ? !add(*tensor->array, args.size() > 16 ? &many : nullptr) : !host::spell_constant(arg, key)) {
        return false;
      }
    }
    return true;
  }

  bool add(const Array& array, std::unordered_map<Block*, size_t>* many) {
    if (array.kind->is_cpu || has_layout(*array.kind) || array.is_lazy() || !array.fits()) return false;
    Block* const block = block_of(*array.storage);
    if (!block) return false;
    const int64_t address = reinterpret_cast<intptr_t>(array.storage->data) + array.offset;
    const size_t slot = many ? many->try_emplace(block, blocks.size()).first->second
                             : std::ranges::find(blocks, block, &Ref<Block>::get) - blocks.begin();
    if (slot == blocks.size()) blocks.push_back(block), addresses.push_back(address);
    const int64_t fields[] = {-2 - array.kind->number, array.ndim, int64_t(slot), address - addresses[slot],
                              address % 16};
    return key.append(fields), key.append(array.layout), true;
  }

  // Blocks that came from other libraries may overlap, which no key would show.
  bool may_overlap() const {
    return blocks.size() > 1 && std::ranges::any_of(blocks, [](const Block* block) { return block->shared; });
  }

  std::string_view text() const { return {reinterpret_cast<const char*>(key.data()), 8 * key.size()}; }
};

void run(const Replay& replay, Call& call, const Queue& queue, Object* extra, Results& results) {
  call.blocks.grow_to(replay.slot_count), call.addresses.grow_to(replay.slot_count);
  for (const Replay::Step& step : replay.steps) {
    if (step.sort == Replay::Step::kAllocate) {
      call.blocks[step.slot] = allocate(step.bytes, replay.device);
      call.addresses[step.slot] = call.blocks[step.slot]->address;
    } else if (step.sort == Replay::Step::kRelease) {
      call.blocks[step.slot] = nullptr;
    } else {
      Small<int64_t, 640> filled(step.launch->words);
      for (const auto [word, slot] : step.launch->addresses) filled[word] += call.addresses[slot];
      step.launch->fill_late(filled, extra);
      step.launch->run(filled, queue.stream);
    }
  }
  results.is_tuple = replay.is_tuple;
  for (const auto& [slot, model] : replay.results) {
    Ref<Storage> storage = host::create<Storage>();
    storage->data = reinterpret_cast<char*>(call.addresses[slot]), storage->size = model->storage->size;
    storage->owner = std::move(call.blocks[slot]);
    results.give(array_over(std::move(storage), *model->kind, model->offset, model->shape(), model->strides().data()));
  }
}

// False unless each result has a block to itself that the recording allocated.
bool describe(const Results& results, size_t operand_slots, Recording& made) {
  made.replay.is_tuple = results.is_tuple;
  for (const Array* array : results.arrays) {
    const Block* const block = block_of(*array->storage);
    if (!block || block->recording != &made || size_t(block->slot) < operand_slots) return false;
    if (std::ranges::count(made.replay.results, block->slot, &Replay::Result::slot)) return false;
    Ref<Storage> outline = host::create<Storage>();
    outline->size = array->storage->size;
    made.replay.results.push_back(
        {block->slot, array_over(outline, *array->kind, array->offset, array->shape(), array->strides().data())});
  }
  return true;
}

struct Recorder {
  Recording made;
  Recording* const outer = std::exchange(recording, &made);

  ~Recorder() {
    recording = outer;
    for (const auto& [block, origin] : made.slots) {
      if (block) block->recording = nullptr;
    }
  }
};

}  // namespace

constinit thread_local Recording* recording = nullptr;

void Recording::add_slot(Block& block, int64_t origin) {
  // Another thread is recording a call with this operand.
  if (block.recording) return void(is_repeatable = false);
  block.recording = this, block.slot = slots.size();
  slots.emplace_back(&block, origin);
}

void Recording::add(Replay::Step step, const Queue& queue) {
  is_repeatable &= !replay.context || replay.context == queue.context;
  replay.context = queue.context, replay.steps.push_back(std::move(step));
}

bool replay_or_run(Object* identity, Args args, Object* extra, Results& results, const std::function<bool()>& body) {
  if (!driver) return body();
  Call call;
  const bool is_readable = !recording && call.read(identity, args) && !call.may_overlap();
  if (recording) recording->is_repeatable = false;
  const auto found = is_readable ? replays.find(call.text()) : replays.end();
  const bool is_known = found != replays.end();
  if (is_known) {
    const std::shared_ptr<const Replay> replay = found->second;
    const Queue queue = Queue::current();
    if (queue.context == replay->context) return run(*replay, call, queue, extra, results), true;
  }
  Recorder recorder;
  Recording& made = recorder.made;
  made.extra = extra, made.is_repeatable = is_readable && !is_known;
  for (size_t k = 0; made.is_repeatable && k < call.blocks.size(); ++k)
    made.add_slot(*call.blocks[k], call.addresses[k]);
  if (!body()) return false;
  if (made.is_repeatable && describe(results, call.blocks.size(), made)) {
    made.replay.slot_count = made.slots.size(), made.replay.identity = identity;
    if (replays.size() >= kMostReplays) Replays().swap(replays);
    replays.emplace(call.text(), std::make_shared<Replay>(made.replay));
  }
  return true;
}

RUSHLIGHT_BINDINGS(module) {
  // `replayed(identity, body, args, extra=None)`
  define<3, 4>(module, "replayed", [](Args given) {
    const Ref<Object> held = checked(PySequence_Tuple(py(given[2])));
    Args args;
    host::read_items(held, args);
    Results nothing;
    const auto body = [&] { return py(host::call(given[1], args)) != Py_False; };
    return host::make_bool(replay_or_run(given[0], args, given.size() > 3 ? given[3] : nullptr, nothing, body));
  });
  define<0>(module, "cannot_replay", [](Args) {
    if (recording) recording->is_repeatable = false;
    return host::none;
  });
  define<1>(module, "set_replay_mode", [](Args args) { return mode = read_int(args[0]), host::none; });
  define<0>(module, "forget_replays", [](Args) { return Replays().swap(replays), host::none; });
}

}  // namespace rushlight::gpu
