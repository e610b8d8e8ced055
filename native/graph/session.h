// What a compiled function does: its Python always runs, and its ops wait.
//
// A call that has been seen before with the same layouts returns results that are not yet filled, and moves a cursor
// along the trie of traces. Any other call runs at once, after whatever it depends on. When something needs a value, or
// the function returns, the trace up to the cursor runs as one program, whose outputs are the results that are still
// alive. Views need no values, so they never appear in a trace.
//
// A trace first runs call by call. Once it has recurred, the host is asked to optimize it.
#pragma once

#include "core/engine.h"
#include "graph/segment.h"

namespace rushlight::graph {

// A program cannot be interrupted, and would run out of memory later than eager code. So these limit one, and an op
// that passes a limit by itself runs at once.
constexpr int kLongestTrace = 8192;
constexpr int64_t kMostWork = 1 << 29, kMostElements = 1 << 25;

// What one compiled function may spend, so that one which never repeats itself loses at most a tenth of its time. The
// unit is the time of a tiny eager op. It is counted and never timed, since two runs must not differ in how they round.
struct Account {
  static constexpr double kMostCredit = 1.5e6;

  double credit = kMostCredit;
  // Once the credit has run out, ops run at once until they have earned some.
  bool rests = false;
  int64_t calls = 0, calls_at_rest = 0, optimized_ops = 0;
  // If not null, it is told of each program that runs, and why.
  Object* observer = nullptr;

  bool may_defer() { return !(rests = credit < (rests ? kMostCredit / 8 : 0)); }
};

// A trace that is worth optimizing, for as long as the host takes to.
struct Candidate {
  std::shared_ptr<Traces> traces;
  Step* end;
  std::vector<uint8_t> wanted;
  std::vector<Ref<Object>> scalars;
  // A program that assumed values of scalars has been made already, and they have changed.
  bool may_assume;
};

// The host defines it, to add a program to `candidate.end`.
void optimize(const Candidate& candidate);

class Session final : public Deferral {
 public:
  // Runs `body` with this thread's ops deferred, unless they already are, and then what is left of them.
  template <class Body>
  static void defer(Account& account, const Body& body) {
    ThreadState& state = thread_state();
    if (state.deferral || state.level || state.runs_program) return body();
    Session& session = open(account, state);
    try {
      body();
    } catch (...) {
      session.close(state);
      throw;
    }
    session.close(state);
  }

  bool run(const KernelCall& call, Results& results) override;
  void run(Pass& pass, std::span<Tensor* const> seeds) override;
  void flush(const char* cause, const Primitive* culprit = nullptr) override;
  void forget(int slot) noexcept override { segment_.forget(slot); }

 private:
  friend class BackwardSignature;

  // The call that is being looked up. Its operands are bound for as long as this lasts, or for good once it is `kept`.
  struct Lookup {
    Segment& segment;
    const int slot_count = segment.slot_count();
    const size_t scalar_count = segment.scalars.size();
    Words key;
    Small<Place, 8> places;
    bool is_done = false;

    explicit Lookup(Segment& segment) : segment(segment) {}
    ~Lookup() { take_back(); }

    bool add_operand(const Array& array, bool written);
    bool add_constant(Object* value);
    void take_back() {
      if (!std::exchange(is_done, true)) segment.scalars.resize(scalar_count), segment.unbind(slot_count);
    }
  };

  static Session& open(Account& account, ThreadState& state);
  void close(ThreadState& state);
  bool is_ready_to_defer();
  void optimize_candidates();

  bool read(const KernelCall& call, Lookup& lookup);
  Step* likely_step(const Lookup& lookup) const;
  Step* step_for(Operation& operation, const Lookup& lookup);
  bool should_wait(const Step& step) const;
  bool learn(const KernelCall& call, Lookup& lookup, Results& results);
  void advance(Step& step, Lookup& lookup);
  std::shared_ptr<Program> program_for(Step& end);

  bool is_worth_optimizing(const Step& end, const Program& plain) const;

  void charge(double cost) { account_->credit -= cost; }

  Segment segment_{*this};
  Account* account_ = nullptr;
  std::shared_ptr<Traces> traces_;
  Step* cursor_ = nullptr;
  std::vector<Candidate> candidates_;
  std::vector<uint8_t> wanted_;
  // Counts the calls that did not wait and the programs that ran. A backward pass has a shortcut only if it adds none.
  int64_t breaks_ = 0;
  int64_t work_at_start_ = 0;
  bool in_backward_ = false;
  bool is_decoding_ = false;  // So the rest of this call runs at once.
  // A flush by another thread has failed.
  std::exception_ptr failure_;
};

// For a backward pass outside any compiled function, over nodes that were made inside one.
Account& account_of_backward_passes();

}  // namespace rushlight::graph
