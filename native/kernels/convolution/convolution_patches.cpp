// Convolution as the filters times a matrix of patches, which exists only as one packed block at a time. The filters
// are the operand that needs no packing, and the output has its own layout from the start.
#include <numeric>
#include <span>
#include <vector>

#include "kernels/convolution/convolution_methods.h"
#include "kernels/convolution/padded_plane.h"
#include "kernels/products/pieces.h"

namespace rushlight::RUSHLIGHT_ISA::patches {
namespace {

constexpr int64_t kLanes = Floats::kLanes, kWidth = kPanelWidth<float>;

// The input, padded and split by phase, so that each tap reads consecutive elements for a row of outputs.
class Patches {
 public:
  Patches(const Convolution& c, const float* input)
      : c_(c), layout_(c.axes, true), padded_(c.batch * c.groups * c.inputs * layout_.size + kLanes) {
    const int64_t planes = c.batch * c.groups * c.inputs, size = layout_.size;
    parallel_for(planes, kStreamingGrain / size + 1, [&](int64_t begin, int64_t end) {
      for (int64_t index = begin; index < end; ++index) {
        std::memset(&padded_[index * size], 0, size * sizeof(float));
        layout_.fill(input + index * c.input_plane(), &padded_[index * size]);
      }
    });
    Floats(0.0f).store(&padded_[planes * size]);
    terms_ = layout_.term_offsets(c.axes, c.inputs);
  }

  // Writes one panel of `depth` terms and `count` pixels, for the image and group `stack`. It may spill up to a vector.
  void pack(int64_t stack, int64_t first_term, int64_t depth, int64_t first_pixel, int64_t count, float* panel) const {
    const int64_t across = c_.axes[2].output, down = c_.axes[1].output;
    const float* from[kWidth];
    int64_t to[kWidth], copies = 0;
    int64_t w = first_pixel % across, h = first_pixel / across % down, d = first_pixel / across / down;
    for (int64_t done = 0; done < count; ++copies) {
      from[copies] = &padded_[stack * c_.inputs * layout_.size + d * layout_.steps[0] + h * layout_.steps[1] + w];
      to[copies] = done;
      const int64_t length = std::min(kLanes, across - w);
      done += length, w += length;
      if (w == across && (w = 0, ++h == down)) h = 0, ++d;
    }
    // Each vector overwrites what the one before copied beyond the end of its row.
    for (const int64_t term : std::span(terms_).subspan(first_term, depth)) {
      for (int64_t i = 0; i < copies; ++i) Floats::load(from[i] + term).store(panel + to[i]);
      if (count % kLanes) Floats(0.0f).store(panel + count);
      panel += kWidth;
    }
  }

 private:
  const Convolution& c_;
  const PaddedPlane layout_;
  const Scratch<float> padded_;
  std::vector<int64_t> terms_;
};

}  // namespace

void forward(const Convolution& c, const float* input, const float* weight, float* output, Finish<float> finish) {
  const Patches patches(c, input);
  const int64_t terms = c.inputs * c.taps(), plane = c.output_plane(), stacks = c.batch * c.groups;
  const int64_t depth = even_block(terms, kBlockDepth<float>, kLanes), panel_step = depth * kWidth + 16;
  // Threads share out blocks of pixels if there are enough, and otherwise the filters too. The last block of a plane
  // also takes in what is left of a panel.
  const int64_t threads = in_parallel_region() ? 1 : num_threads(), panels = std::max<int64_t>(plane / kWidth, 1);
  int64_t blocks = ceil_div(panels, std::clamp<int64_t>(block_width<float>(depth) / kWidth, 1, 512 / kWidth));
  while (stacks * blocks % threads && stacks * blocks < 8 * threads && panels >= 6 * (blocks + 1)) ++blocks;
  const int64_t wanted = stacks * blocks < 8 * threads ? threads / std::gcd(stacks * blocks, threads) : 1;
  const int64_t height = even_block(c.outputs, round_up(std::max<int64_t>(ceil_div(c.outputs, wanted), 24), 2), 2);
  const int64_t chunks = ceil_div(c.outputs, height), units = stacks * blocks * chunks;

  parallel_for(units, grain_of(units, c.products()), [&](int64_t begin, int64_t end) {
    const Scratch<float> packed((ceil_div(panels, blocks) + 1) * panel_step);
    for (int64_t unit = begin; unit < end; ++unit) {
      const int64_t stack = unit / chunks / blocks, block = unit % blocks, row = unit / blocks % chunks * height;
      const int64_t first = panels * block / blocks * kWidth;
      const int64_t last = block + 1 == blocks ? plane : panels * (block + 1) / blocks * kWidth;
      const Matrix<float> filters{weight + stack % c.groups * c.outputs * terms, terms, 1};
      const Product<float> whole{c.outputs, plane,   terms, filters, {}, output + stack * c.outputs * plane,
                                 plane,     nullptr, false, finish};
      for (int64_t term = 0; term < terms; term += depth) {
        const Product<float> layer = layer_of(piece_of(whole, row, height, first, last - first), term, depth);
        for (int64_t done = 0; done < layer.n; done += kWidth) {
          patches.pack(stack, term, layer.k, first + done, std::min(kWidth, layer.n - done),
                       &packed[done / kWidth * panel_step]);
        }
        multiply_by_panels(layer, packed.data(), panel_step);
      }
    }
  });
}

}  // namespace rushlight::RUSHLIGHT_ISA::patches
