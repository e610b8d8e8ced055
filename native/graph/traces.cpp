#include "graph/traces.h"

namespace rushlight::graph {
namespace {

// Never destroyed, since the host may have ended by then.
std::shared_ptr<Traces>& shared = *new std::shared_ptr<Traces>;

uint64_t mixed(uint64_t hash, uint64_t word) { return (std::rotl(hash, 23) ^ word) * 0x9e3779b97f4a7c15; }

uint64_t hash_of(Shape key) {
  uint64_t hash = 0;
  for (int64_t word : key) hash = mixed(hash, word);
  return hash;
}

uint64_t hash_of(const Step& parent, const Operation& operation, std::span<const Place> places) {
  uint64_t hash = mixed(reinterpret_cast<uintptr_t>(&parent), reinterpret_cast<uintptr_t>(&operation));
  for (const Place& place : places) hash = mixed(mixed(hash, place.slot), place.offset);
  return hash;
}

template <class Table, class Test>
auto* find_in(const Table& table, uint64_t hash, const Test& is_wanted) {
  auto [entry, end] = table.equal_range(hash);
  while (entry != end && !is_wanted(*entry->second)) ++entry;
  return entry == end ? nullptr : entry->second.get();
}

}  // namespace

std::vector<const Step*> Step::trace() const {
  std::vector<const Step*> steps(length);
  for (const Step* step = this; step->parent; step = step->parent) steps[step->length - 1] = step;
  return steps;
}

const std::shared_ptr<Traces>& Traces::current() {
  if (!shared || shared->is_full()) shared = std::make_shared<Traces>();
  return shared;
}

void Traces::forget_all() { shared = nullptr; }

Operation* Traces::find(Shape key) const {
  return find_in(operations_, hash_of(key), [&](const Operation& each) { return std::ranges::equal(each.key, key); });
}

void Traces::add(std::unique_ptr<Operation> operation) {
  size_ += 2 + 2 * (operation->arguments.size() + operation->results.size()) + operation->key.size() / 25;
  const uint64_t hash = hash_of(operation->key);
  operations_.emplace(hash, std::move(operation));
}

Step* Traces::find(const Step& parent, const Operation& operation, std::span<const Place> places) const {
  return find_in(steps_, hash_of(parent, operation, places), [&](const Step& each) {
    return each.parent == &parent && each.operation == &operation && std::ranges::equal(each.places, places);
  });
}

Step& Traces::add(Step& parent, Operation& operation, std::span<const Place> places, int slot_count) {
  size_ += 1 + places.size() / 12;
  auto step = std::make_unique<Step>();
  step->parent = &parent, step->operation = &operation, step->places.assign(places.begin(), places.end());
  step->length = parent.length + 1, step->slot_count = slot_count, step->work = parent.work + operation.work;
  return *steps_.emplace(hash_of(parent, operation, places), std::move(step))->second;
}

void Traces::add(Step& end, std::shared_ptr<Program> program) {
  size_ += 1 + end.length;
  end.programs.insert(program->is_optimized() ? end.programs.begin() : end.programs.end(), std::move(program));
}

}  // namespace rushlight::graph
