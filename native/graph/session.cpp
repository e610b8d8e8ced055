#include "graph/session.h"

#include "graph/instructions.h"

namespace rushlight::graph {
namespace {

// In the unit of `Account`, as measured.
constexpr double kAllowance = 0.1, kRefusalCost = 0.2, kLearningCost = 4, kStepCost = 2, kFlushCost = 1,
                 kOptimizingCost = 150, kElementsPerUnit = 1024;

// Sessions last for good, since another thread may be flushing one when its own has done with it.
std::vector<Session*>& idle = *new std::vector<Session*>;

bool lie_apart_or_alike(const Operation& operation, std::span<const Place> places) {
  const Place* place = places.data();
  return std::ranges::all_of(operation.arguments, [&](const Operation::Argument& each) {
    if (each.sort != Operation::Argument::kOperand) return true;
    const Array& model = *static_cast<Array*>(each.value.get());
    const Place own = *place++;
    return own.slot != places.back().slot || (own == places.back() && model.kind == operation.target->kind &&
                                              same_shape(model.layout, operation.target->layout));
  });
}

}  // namespace

Account& account_of_backward_passes() {
  static Account account;
  return account;
}

Session& Session::open(Account& account, ThreadState& state) {
  if (idle.empty()) idle.push_back(new Session);
  Session& session = *idle.back();
  idle.pop_back();
  session.account_ = &account, session.work_at_start_ = state.work_done, session.is_decoding_ = false;
  ++account.calls, account.calls_at_rest += !account.may_defer();
  state.deferral = &session;
  return session;
}

void Session::close(ThreadState& state) {
  struct Closing {
    Session& session;
    ~Closing() {
      Account& account = *std::exchange(session.account_, nullptr);
      account.credit += kAllowance / kElementsPerUnit * (thread_state().work_done - session.work_at_start_);
      account.credit = std::min(account.credit, Account::kMostCredit);
      session.candidates_.clear(), session.cursor_ = nullptr, session.traces_ = nullptr, session.failure_ = nullptr;
      idle.push_back(&session);
    }
  } closing{*this};
  state.deferral = nullptr;
  flush("the function returned");
  while (segment_.is_running()) host::let_others_run();
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  optimize_candidates();
}

void Session::optimize_candidates() {
  const Switched eager(thread_state().deferral, nullptr);
  for (const Candidate& candidate : std::exchange(candidates_, {})) optimize(candidate);
}

bool Session::is_ready_to_defer() {
  if (cursor_ && cursor_->parent) [[likely]] {
    if (cursor_->length < kLongestTrace && cursor_->work < kMostWork && !traces_->is_full()) return !settling_count;
    flush("enough ops were waiting");
  }
  if (!candidates_.empty()) optimize_candidates();
  if (settling_count || segment_.is_running() || !account_->may_defer()) return false;
  if (traces_ != Traces::current()) traces_ = Traces::current();
  cursor_ = &traces_->root;
  return true;
}

bool Session::Lookup::add_operand(const Array& array, bool written) {
  Place place;
  if (!segment.bind(array, written, place)) return false;
  places.push_back(place);
  key.push_back(int64_t(Sort::kTensor) | array.kind->number << 8 | array.ndim << 24), key.append(array.layout);
  return true;
}

bool Session::Lookup::add_constant(Object* value) { return host::spell_constant(value, key); }

bool Session::read(const KernelCall& call, Lookup& lookup) {
  lookup.key.push_back(call.plan ? reinterpret_cast<intptr_t>(call.plan) : reinterpret_cast<intptr_t>(&call.primitive));
  lookup.key.push_back(call.args.size());
  for (Object* arg : call.args) {
    if (const Tensor* tensor = as_tensor(arg)) {
      if (!lookup.add_operand(*tensor->array, false)) return false;
    } else if (is_scalar(call, arg)) {
      lookup.key.push_back(-1), segment_.scalars.push_back(arg);
    } else if (!lookup.add_constant(arg)) {
      return false;
    }
  }
  return !call.target || lookup.add_operand(*call.target, true);
}

Step* Session::likely_step(const Lookup& lookup) const {
  Step* const step = cursor_->likely_next;
  const auto same = [](const auto& known, const auto& found) {
    return known.size() == found.size() &&
           (known.empty() || !std::memcmp(known.data(), found.data(), known.size() * sizeof known[0]));
  };
  return step && same(step->operation->key, lookup.key) && same(step->places, lookup.places) ? step : nullptr;
}

Step* Session::step_for(Operation& operation, const Lookup& lookup) {
  if (!operation.can_wait) return nullptr;
  if (Step* known = traces_->find(*cursor_, operation, lookup.places)) return known;
  if (operation.target && !lie_apart_or_alike(operation, lookup.places)) return nullptr;
  charge(kStepCost);
  return &traces_->add(*cursor_, operation, lookup.places, segment_.slot_count() + operation.results.size());
}

bool Session::should_wait(const Step& step) const {
  const Operation& operation = *step.operation;
  if (const auto& bounds = operation.bounds) {
    const Place indices = step.places[bounds->operand];
    if (segment_.is_awaited(indices) || !bounds->hold(segment_.address(indices))) return false;
  }
  return operation.gives_floats || in_backward_ ||
         std::ranges::any_of(step.places, [&](Place place) { return segment_.is_awaited(place); });
}

void Session::advance(Step& step, Lookup& lookup) {
  lookup.is_done = true;
  cursor_ = cursor_->likely_next = &step;
  segment_.add_slots(step.operation->results.size());
}

bool Session::run(const KernelCall& call, Results& results) {
  charge(-kAllowance);
  if (!is_decoding_ && decodes_in_half_type(call)) is_decoding_ = true, flush("a model in a half type was decoding");
  if (!is_decoding_ && may_wait(call) && is_ready_to_defer()) {
    Lookup lookup(segment_);
    if (read(call, lookup)) {
      Step* step = likely_step(lookup);
      Operation* const operation = step ? step->operation : traces_->find(lookup.key);
      if (!operation) return ++breaks_, learn(call, lookup, results);
      if (!step) step = step_for(*operation, lookup);
      if (step && should_wait(*step)) {
        advance(*step, lookup);
        if (call.target) call.target->storage->awaited = true;
        results.is_tuple = operation->gives_tuple;
        for (int slot = step->slot_count - operation->results.size(); const Array* model : operation->results) {
          results.give(array_like(*model, segment_.promise(slot++, model->reach)));
        }
        return true;
      }
    }
    charge(kRefusalCost);
  }
  return ++breaks_, run_now(call, results);
}

bool Session::learn(const KernelCall& call, Lookup& lookup, Results& results) {
  std::unique_ptr<Operation> operation = describe(call, lookup.key);
  const std::shared_ptr<Traces> traces = traces_;
  lookup.take_back();
  charge(kLearningCost);
  settle_arguments(call.primitive, call.args, false, "an op met new shapes or options:");
  if (call.target && call.target->storage->claims) {
    settle_claimed(*call.target->storage, "an op met new shapes or options:", &call.primitive);
  }
  const int64_t work_before = thread_state().work_done;
  const bool is_native = run_now(call, results);
  for (const Array* result : results.arrays) {
    const Storage& storage = *result->storage;
    operation->can_wait &= result->size && !result->offset && result->reach == storage.size && !storage.owner &&
                           storage.references == 1 && !result->is_lazy();
    operation->results.push_back(model_of(*result)), operation->elements += result->size;
  }
  operation->gives_tuple = results.is_tuple;
  operation->gives_floats = results.arrays.empty() || results.arrays[0]->kind->differentiable;
  operation->work = std::max(thread_state().work_done - work_before, operation->elements);
  operation->can_wait &= is_native && operation->work < kMostWork && operation->elements < kMostElements;
  traces->add(std::move(operation));
  return is_native;
}

bool Session::is_worth_optimizing(const Step& end, const Program& plain) const {
  // The first calls should be nearly as quick as eager ones, so a long trace of tiny ops waits until they are over.
  constexpr int64_t kFirstCalls = 10, kOpsAtFirst = 900;
  const bool is_early = account_->calls <= kFirstCalls && plain.runs <= kFirstCalls;
  if (is_early && account_->optimized_ops + end.length > kOpsAtFirst + end.work / kElementsPerUnit / 10) return false;
  // The plain program runs on after the first attempt only where the assumptions of that fail.
  return plain.attempts < 2 && account_->credit >= kOptimizingCost * (end.length + 4);
}

std::shared_ptr<Program> Session::program_for(Step& end) {
  segment_.find_wanted(wanted_);
  const auto holds = [&](auto assumed) {
    const double value = host::read_number(segment_.scalars[assumed.first]).real;
    return std::bit_cast<int64_t>(value) == std::bit_cast<int64_t>(assumed.second);
  };
  const auto found = std::ranges::find_if(end.programs, [&](const std::shared_ptr<Program>& program) {
    return program->wanted == wanted_ && std::ranges::all_of(program->assumptions, holds);
  });
  const std::shared_ptr<Program> program = found != end.programs.end() ? *found : plain_program(end, wanted_);
  if (found == end.programs.end()) {
    charge(kStepCost * end.length);
    constexpr size_t kMostPrograms = 16;
    if (end.programs.size() < kMostPrograms) traces_->add(end, program);
  }
  charge((program->is_optimized() ? -0.5 : 1) * end.length + kFlushCost);
  if (++program->runs > 1 && !program->is_optimized() && is_worth_optimizing(end, *program)) {
    charge(kOptimizingCost * (end.length + 4));
    account_->optimized_ops += end.length, program->runs = -4;
    candidates_.push_back({traces_, &end, wanted_, segment_.scalars, program->attempts++ == 0});
  }
  return program;
}

void Session::flush(const char* cause, const Primitive* culprit) {
  if (!cursor_ || !cursor_->parent) return;
  const std::shared_ptr<Traces> traces = traces_;
  const std::shared_ptr<Program> program = program_for(*cursor_);
  const int64_t length = std::exchange(cursor_, nullptr)->length;
  const Ref<Object> observer = account_->observer;
  const Deferral* const own = thread_state().deferral;
  ++breaks_;
  try {
    segment_.run(*program);
  } catch (...) {
    if (own != this) failure_ = std::current_exception();
    throw;
  }
  if (!observer) return;
  const Switched eager(thread_state().deferral, nullptr);
  host::ask<"note_program">(observer, host::make_ints({&length, 1}), program->description, host::make_text(cause),
                            const_cast<Primitive*>(culprit));
}

}  // namespace rushlight::graph
