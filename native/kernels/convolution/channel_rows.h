// Moving images between their own layout, with a row for each channel, and one with a row for each pixel.
#pragma once

#include "kernels/products/matmul.h"
#include "runtime/buffers.h"
#include "runtime/pool.h"
#include "simd/transpose.h"

namespace rushlight::RUSHLIGHT_ISA {

// An array of shape (images, channels, plane), seen as one row for each channel that runs through all the images.
template <class T>
struct ChannelRows {
  T* data;
  int64_t channels, plane;
  Finish<float> finish = {};  // Of what `store` writes.

  // Calls `body(pointer, done, length)` for each contiguous run among `count` elements of a row, from `first` on.
  template <class Body>
  void for_each_run(int64_t channel, int64_t first, int64_t count, const Body& body) const {
    int64_t image = first / plane, start = first % plane;
    for (int64_t done = 0; done < count; ++image, start = 0) {
      const int64_t length = std::min(plane - start, count - done);
      body(data + (image * channels + channel) * plane + start, done, length);
      done += length;
    }
  }

  // Writes a block that is held as [element][channel].
  void store(const float* block, int64_t step, int64_t channel, int64_t width, int64_t first, int64_t count) const {
    for_each_run(channel, first, count, [&](float* run, int64_t done, int64_t length) {
      for (int64_t i = 0, rows = finish ? Floats::kLanes : width; i < width; i += rows) {
        rows = std::min(rows, width - i);
        transpose_copy_by_columns(block + done * step + i, step, run + i * plane, plane, length, rows);
        finish(run + i * plane, rows, length, plane);
      }
    });
  }
};

// The least length from n on that is an odd number of cache lines. Rows so far apart use all sets of a cache.
constexpr int64_t spread_step(int64_t n) { return round_up(n, 16) | 16; }

// Working memory of shape (pixels, channels). Rows are padded to whole vectors.
class PixelRows {
 public:
  PixelRows(int64_t pixels, int64_t channels)
      : pixels_(pixels),
        step_(channels % 256 ? round_up(channels, Floats::kLanes) : channels + 16),
        data_(pixels * step_) {}

  // A copy of `images`, padded with zeros.
  PixelRows(int64_t pixels, ChannelRows<const float> images) : PixelRows(pixels, images.channels) {
    const int64_t whole = images.channels / Floats::kLanes * Floats::kLanes;
    for_each_block([&](int64_t first, int64_t count) {
      for (int64_t i = 0; whole < images.channels && i < count; ++i) Floats(0.0f).store((*this)[first + i] + whole);
      images.for_each_run(0, first, count, [&](const float* run, int64_t done, int64_t length) {
        transpose_copy(run, images.plane, (*this)[first + done], step_, images.channels, length);
      });
    });
  }

  float* operator[](int64_t pixel) const { return &data_[pixel * step_]; }

  void copy_to(ChannelRows<float> images) const {
    for_each_block(
        [&](int64_t first, int64_t count) { images.store((*this)[first], step_, 0, images.channels, first, count); });
  }

 private:
  template <class Body>
  void for_each_block(const Body& body) const {
    constexpr int64_t kBlock = 256;
    parallel_for(pixels_, kStreamingGrain / step_ + 1, [&](int64_t begin, int64_t end) {
      for (int64_t first = begin; first < end; first += kBlock) body(first, std::min(kBlock, end - first));
    });
  }

  int64_t pixels_, step_;
  Scratch<float> data_;
};

}  // namespace rushlight::RUSHLIGHT_ISA
