// A target of L labels has 2L + 1 states: its labels, with a blank before, between and after them. An alignment spends
// each time step in one state, and moves on by at most one, or by two over a blank between labels that differ.
// Probabilities are kept as logarithms, since the only possible alignments may all be less likely than any double.
#include "kernels/layers/ctc.h"

#include "runtime/buffers.h"
#include "runtime/pool.h"
#include "simd/math.h"

namespace rushlight::RUSHLIGHT_ISA {
namespace {

template <class V>
RUSHLIGHT_INLINE V log_sum_exp(V a, V b, V c) {
  const V top = max(max(a, b), max(c, std::numeric_limits<typename V::Scalar>::lowest()));
  // The floor is far below the rounding of the sum, and keeps denormals away.
  const V total = exp(max(-60, a - top)) + exp(max(-60, b - top)) + exp(max(-60, c - top));
  return select(total < 1, -kInfinity<typename V::Scalar>, top + log(total));
}

// The log-probability of reaching each state at each time, before its own emission. The ways to finish from a state are
// the ways to reach it when time and target are `reversed`.
template <class T>
class Arrivals {
  using V = Vec<T>;

 public:
  Arrivals(const Ctc<T>& p, int64_t sample, bool reversed)
      : target_(p.transcripts[sample]),
        states_(2 * target_.length + 1),
        width_(round_up(states_, V::kLanes)),
        classes_(states_),
        table_((target_.frames + 1) * width_) {
    const Scratch<T> jumps(width_), padded(width_ + 2);
    T* const current = &padded[2];
    for (T* row : {jumps.data(), table_.data(), current}) std::fill_n(row, width_, -kInfinity<T>);
    padded[0] = padded[1] = -kInfinity<T>;
    table_[0] = table_[1] = 0;
    for (int64_t s = 0; s < states_; ++s) {
      classes_[s] = s % 2 ? target_.labels[reversed ? target_.length - 1 - s / 2 : s / 2] : p.blank;
      if (s >= 2 && classes_[s] != classes_[s - 2]) jumps[s] = 0;
    }
    for (int64_t t = 0; t < target_.frames; ++t) {
      allow_interrupt(16 * width_);
      const T* emissions = p.log_probs + ((reversed ? target_.frames - 1 - t : t) * p.batch + sample) * p.classes;
      for (int64_t s = 0; s < states_; ++s) current[s] = at(t, s) + emissions[classes_[s]];
      for (int64_t s = 0; s < width_; s += V::kLanes) {
        const V jump = V::load(current + s - 2) + V::load(&jumps[s]);
        log_sum_exp(V::load(current + s), V::load(current + s - 1), jump).store(&table_[(t + 1) * width_ + s]);
      }
    }
  }

  int64_t states() const { return states_; }
  int64_t class_of(int64_t state) const { return classes_[state]; }
  T at(int64_t time, int64_t state) const { return table_[time * width_ + state]; }
  // An alignment ends in one of the two states from which the last blank is reached.
  T log_likelihood() const { return at(target_.frames, states_ - 1); }

 private:
  Transcript target_;
  int64_t states_, width_;
  Scratch<int64_t> classes_;
  Scratch<T> table_;
};

// As in PyTorch, this is the gradient for the logits behind the log-probabilities. Log-softmax passes it on unchanged.
template <class T>
void pull_back(const Ctc<T>& p, int64_t sample, const Arrivals<T>& ahead, T grad, T* out) {
  using V = Vec<T>;
  const int64_t frames = p.transcripts[sample].frames, states = ahead.states();
  const T whole = ahead.log_likelihood();
  const bool impossible = whole == -kInfinity<T>;
  const Arrivals<T> behind(p, sample, true);
  const Scratch<T> visits(states);
  for (int64_t t = 0; t < p.steps; ++t) {
    allow_interrupt(4 * (states + p.classes));
    const T* emissions = p.log_probs + (t * p.batch + sample) * p.classes;
    T* const slopes = out + (t * p.batch + sample) * p.classes;
    if (t >= frames || impossible) {
      std::fill_n(slopes, p.classes, t >= frames || p.zero_infinity ? 0 : std::numeric_limits<T>::quiet_NaN());
      continue;
    }
    for (int64_t s = 0; s < states; ++s) {
      visits[s] = ahead.at(t, s) + emissions[ahead.class_of(s)] + behind.at(frames - 1 - t, states - 1 - s) - whole;
    }
    const auto exponentiate = [grad](const T* from, T* to, int64_t count) {
      for_each_vector<V>(0, count, [=](int64_t i, auto n) { (exp(V::load(from + i, n)) * grad).store(to + i, n); });
    };
    exponentiate(visits.data(), visits.data(), states);
    exponentiate(emissions, slopes, p.classes);
    for (int64_t s = 0; s < states; ++s) slopes[ahead.class_of(s)] -= visits[s];
  }
}

template <class T>
void align(const Ctc<T>& p, const T* grad, T* out) {
  parallel_tasks(p.batch, [&](int64_t sample) {
    const Arrivals<T> ahead(p, sample, false);
    if (grad) return pull_back(p, sample, ahead, grad[sample], out);
    const T loss = 0 - ahead.log_likelihood();
    out[sample] = p.zero_infinity && loss == kInfinity<T> ? 0 : loss;
  });
}

}  // namespace

void ctc(const Ctc<float>& problem, const float* grad, float* out) { align(problem, grad, out); }
void ctc_double(const Ctc<double>& problem, const double* grad, double* out) { align(problem, grad, out); }

}  // namespace rushlight::RUSHLIGHT_ISA
