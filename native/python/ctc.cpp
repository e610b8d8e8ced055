#include "kernels/layers/ctc.h"

#include <vector>

#include "python/binding.h"

namespace rushlight {
namespace {

constexpr const char* kOp = "ctc_loss";

// Checked copies of the targets, which no other thread can change.
struct Transcripts {
  std::vector<int64_t> labels;
  std::vector<Transcript> samples;

  Transcripts(Shape sizes, nb::handle targets_object, nb::handle frames_object, nb::handle lengths_object) {
    const int64_t steps = sizes[0], batch = sizes[1], classes = sizes[2];
    const auto targets = read_contiguous<int64_t>(targets_object, kOp, "targets");
    const auto frames = read_contiguous<int64_t>(frames_object, kOp, "input_lengths");
    const auto lengths = read_contiguous<int64_t>(lengths_object, kOp, "target_lengths");
    check_shape(frames.dims(), {batch}, kOp, "input_lengths");
    check_shape(lengths.dims(), {batch}, kOp, "target_lengths");
    const bool padded = targets.ndim != 1;
    if (padded) check_shape(targets.dims(), {batch, targets.size() / batch}, kOp, "targets");
    labels.assign(targets.data, targets.data + targets.size());

    int64_t start = 0;
    for (int64_t i = 0; i < batch; ++i) {
      const Transcript sample{frames.data[i], lengths.data[i], labels.data() + start};
      const int64_t room = padded ? targets.shape[1] : targets.size() - start;
      if (sample.frames < 0 || sample.frames > steps) {
        fail(kOp, ": input_lengths[", i, "] is ", sample.frames, ", but must be from 0 to the ", steps, " time steps.");
      }
      if (sample.length < 0 || sample.length > room || (!padded && i == batch - 1 && sample.length < room)) {
        fail(kOp, ": target_lengths[", i, "] is ", sample.length, ", but targets of shape ", targets.dims(), " hold ",
             room, " labels for that sample.");
      }
      for (const int64_t label : std::span(sample.labels, sample.length)) {
        if (label < 0 || label >= classes)
          fail(kOp, ": target ", label, " is out of bounds for ", classes, " classes.");
      }
      samples.push_back(sample);
      start += padded ? room : sample.length;
    }
  }
};

template <class T, class Kernel>
nb::object run(const Kernel& kernel, nb::handle grad_object, nb::handle input, nb::handle targets, nb::handle frames,
               nb::handle lengths, int64_t blank, bool zero_infinity) {
  const auto log_probs = read_contiguous<T>(input, kOp, "log_probs");
  if (log_probs.ndim != 3 || log_probs.size() == 0 || blank < 0 || blank >= log_probs.shape[2]) {
    fail(kOp, ": log_probs of shape ", log_probs.dims(), " must be a nonempty (time, batch, classes), with the blank, ",
         blank, ", among its classes.");
  }
  const Transcripts transcripts(log_probs.dims(), targets, frames, lengths);
  const int64_t* sizes = log_probs.shape;
  const Ctc<T> problem{sizes[0], sizes[1], sizes[2], log_probs.data, transcripts.samples.data(), blank, zero_infinity};
  if (grad_object.is_none()) {
    const auto losses = new_array<T>({problem.batch});
    run_kernel(log_probs.size(), [&] { kernel(problem, nullptr, losses.data); });
    return losses.object;
  }
  const auto grad = read_contiguous<T>(grad_object, kOp, "grad");
  check_shape(grad.dims(), {problem.batch}, kOp, "grad");
  const auto out = new_array<T>(log_probs.dims());
  run_kernel(log_probs.size(), [&] { kernel(problem, grad.data, out.data); });
  return out.object;
}

}  // namespace

RUSHLIGHT_BINDINGS(module) {
  module.def(
      "ctc",
      [](nb::handle grad, nb::handle input, nb::handle targets, nb::handle frames, nb::handle lengths, int64_t blank,
         bool zero_infinity) {
        return holds<double>(input)
                   ? run<double>(ctc_double, grad, input, targets, frames, lengths, blank, zero_infinity)
                   : run<float>(ctc, grad, input, targets, frames, lengths, blank, zero_infinity);
      },
      "grad"_a.none(), "log_probs"_a, "targets"_a, "input_lengths"_a, "target_lengths"_a, "blank"_a, "zero_infinity"_a);
}

}  // namespace rushlight
