#include "graph/instructions.h"
#include "kernels/elementwise/pointwise.h"
#include "kernels/reductions/reduce.h"

namespace rushlight::graph {
namespace {

class ChainRunner {
 public:
  explicit ChainRunner(Chain described) : chain_(std::move(described)) {
    // A few registers and streams then fit in the first-level cache. Only a row that is summed needs more.
    constexpr int64_t kTileBytes = 2048;
    const bool has_rows = std::ranges::any_of(chain_.links, &Chain::Link::is_per_row);
    const int64_t bytes = chain_.links.size() == 1 || has_rows ? Chain::kRegisterBytes : kTileBytes;
    const int64_t area = bytes / chain_.item_size;
    width_ = std::min(area, chain_.sizes[0]), height_ = std::min(area / width_, chain_.sizes[1]);
    tile_counts_ = chain_.sizes;
    tile_counts_[0] = ceil_div(chain_.sizes[0], width_), tile_counts_[1] = ceil_div(chain_.sizes[1], height_);
    for (size_t d = 0; d < chain_.sizes.size(); ++d) size_ *= chain_.sizes[d], tile_count_ *= tile_counts_[d];
    for (const Chain::Link& link : chain_.links) prepare(link);
  }

  void operator()(Frame& frame) const {
    if (tile_count_ == 1) {
      return run_tile([&](int stream) { return frame.address(chain_.streams[stream].place); }, height_, width_);
    }
    const auto run_tiles = [&](int64_t begin, int64_t end) {
      Small<char*, 32> starts(chain_.streams.size());
      for (int64_t tile = begin; tile < end; ++tile) {
        for (size_t k = 0; k < starts.size(); ++k) starts[k] = frame.address(chain_.streams[k].place);
        int64_t extent[2] = {width_, height_};
        for (int64_t d = 0, rest = tile; rest > 0; rest /= tile_counts_[d++]) {
          const int64_t first = rest % tile_counts_[d] * (d < 2 ? extent[d] : 1);
          for (size_t k = 0; k < starts.size(); ++k) starts[k] += first * chain_.streams[k].strides[d];
          if (d < 2) extent[d] = std::min(extent[d], chain_.sizes[d] - first);
        }
        run_tile([&](int stream) { return starts[stream]; }, extent[1], extent[0]);
      }
    };
    const int64_t grain = int64_t(1 / cost_ / (width_ * height_)) + 1;
    run_kernel(size_ * links_.size(), [&] { parallel_for(tile_count_, grain, run_tiles); });
  }

 private:
  struct Link {
    void (*run)(const PointwiseTile&);  // Null for a sum.
    enum Extent : uint8_t { kRows, kOneRun, kRunOfRowValues, kRowValues } extent;
    bool divides;
    int count, sources[kMaxPointwiseOperands];
    PointwiseTile tile;
  };

  void prepare(const Chain::Link& described) {
    const int64_t item = chain_.item_size;
    Link link{.divides = described.op == Chain::kRowMean, .count = int(described.sources.size())};
    if (described.op >= 0) {
      const PointwiseOp& op = pointwise_ops()[described.op];
      link.run = item == sizeof(float) ? op.on_floats : op.on_doubles;
    }
    cost_ += 1.0 / (described.op >= 0 && !described.is_per_row ? pointwise_ops()[described.op].grain : kStreamingGrain);
    if (const int result = described.sources[0]; result < 0) holds_row_values_[~result] = described.is_per_row;
    // Where every operand's rows follow each other, the tile is one long row.
    bool is_one_run = true;
    for (int k = 0; k < link.count; ++k) {
      const int source = link.sources[k] = described.sources[k];
      const bool repeats = source >= 0 ? !chain_.streams[source].strides[0] : holds_row_values_[~source];
      const int64_t step = source >= 0 ? chain_.streams[source].strides[1] : repeats ? item : width_ * item;
      link.tile.repeats[k] = repeats, link.tile.row_stride[k] = step;
      is_one_run &= described.is_per_row ? step == item || step == 0 : step == (repeats ? 0 : width_ * item);
    }
    link.extent = described.is_per_row ? (is_one_run ? Link::kRunOfRowValues : Link::kRowValues)
                                       : (is_one_run && width_ == chain_.sizes[0] ? Link::kOneRun : Link::kRows);
    for (int k = 0; link.extent == Link::kRunOfRowValues && k < link.count; ++k) {
      link.tile.repeats[k] = link.tile.row_stride[k] == 0;
    }
    links_.push_back(link);
  }

  template <class Start>
  void run_tile(const Start& start, int64_t rows, int64_t columns) const {
    alignas(64) char registers[Chain::kRegisters][Chain::kRegisterBytes];
    for (const Link& link : links_) {
      PointwiseTile tile = link.tile;
      for (int k = 0; k < link.count; ++k) {
        tile.data[k] = link.sources[k] >= 0 ? start(link.sources[k]) : registers[~link.sources[k]];
      }
      tile.rows = rows, tile.columns = columns;
      if (!link.run) {
        chain_.item_size == sizeof(float) ? sum_rows<float>(tile, link.divides) : sum_rows<double>(tile, link.divides);
        continue;
      }
      if (link.extent == Link::kOneRun) tile.rows = 1, tile.columns = rows * columns;
      if (link.extent == Link::kRunOfRowValues) tile.rows = 1, tile.columns = rows;
      if (link.extent == Link::kRowValues) tile.columns = 1;
      link.run(tile);
    }
  }

  template <class T>
  static void sum_rows(const PointwiseTile& tile, bool divides) {
    Loop<2> loop;
    loop.data[0] = tile.data[0], loop.data[1] = tile.data[1], loop.ndim = 2;
    loop.dims[0] = {tile.columns, {0, sizeof(T)}}, loop.dims[1] = {tile.rows, {sizeof(T), tile.row_stride[1]}};
    reduce_strided(Reduction::kSum, sizeof(T), loop);
    for (T& sum : std::span(reinterpret_cast<T*>(tile.data[0]), divides ? tile.rows : 0)) sum /= T(tile.columns);
  }

  Chain chain_;
  std::vector<Link> links_;
  std::vector<int64_t> tile_counts_;
  int64_t width_, height_, size_ = 1, tile_count_ = 1;
  double cost_ = 0;  // Of one element, as a share of what is worth another thread.
  bool holds_row_values_[Chain::kRegisters] = {};
};

}  // namespace

Instruction chain(Chain described) { return ChainRunner(std::move(described)); }

}  // namespace rushlight::graph
