// The patches that a sliding kernel sees of contiguous volumes: copying them out, and summing them back.

// Tap `t` at position `p` reads element `p * stride + t * dilation - padding`, or zero outside.
struct Axis {
  Long size, taps, positions, stride, padding, dilation;
};

struct Sliding {
  Axis z, y, x;

  INLINE Long taps() const { return z.taps * y.taps * x.taps; }
  INLINE Long positions() const { return z.positions * y.positions * x.positions; }
  INLINE Long volume() const { return z.size * y.size * x.size; }
};

// Takes the last coordinates off `tap` and `position`, and gives the element that they read, or -1.
INLINE Long element_read(Axis axis, Long& tap, Long& position) {
  const Long element = position % axis.positions * axis.stride + tap % axis.taps * axis.dilation - axis.padding;
  tap /= axis.taps, position /= axis.positions;
  return element >= 0 && element < axis.size ? element : -1;
}

// The position at which `tap` reads `element`, or -1.
INLINE Long position_reading(Axis axis, Long tap, Long element) {
  const Long reach = element + axis.padding - tap * axis.dilation, position = reach / axis.stride;
  return reach >= 0 && position * axis.stride == reach && position < axis.positions ? position : -1;
}

// Writes a row of positions for each image, channel and tap. The two strides say where.
KERNEL extract(Sliding sliding, Item* patches, const Item* images, Long count, Long channels, Long image_stride,
               Long row_stride) {
  const Long taps = sliding.taps(), positions = sliding.positions(), rows = channels * taps;
  FOR_EACH(i, count * rows * positions) {
    Long position = i % positions, tap = i / positions % taps;
    const Long plane = i / positions / taps, row = plane % channels * taps + tap;
    Item* place = patches + plane / channels * image_stride + row * row_stride + position;
    const Long x = element_read(sliding.x, tap, position), y = element_read(sliding.y, tap, position);
    const Long z = element_read(sliding.z, tap, position);
    const Long at = plane * sliding.volume() + (z * sliding.y.size + y) * sliding.x.size + x;
    *place = x < 0 || y < 0 || z < 0 ? Item() : images[at];
  }
}

// Each element collects from the patches that hold it, so no two threads write to one place.
KERNEL accumulate(Sliding sliding, Item* images, const Item* patches, Long planes) {
  const Axis z = sliding.z, y = sliding.y, x = sliding.x;
  FOR_EACH(i, planes * sliding.volume()) {
    const Item* plane = patches + i / sliding.volume() * sliding.taps() * sliding.positions();
    auto total = widened(Item());
    for (Long tz = 0; tz < z.taps; ++tz) {
      const Long pz = position_reading(z, tz, i / x.size / y.size % z.size);
      for (Long ty = 0; pz >= 0 && ty < y.taps; ++ty) {
        const Long py = position_reading(y, ty, i / x.size % y.size);
        for (Long tx = 0; py >= 0 && tx < x.taps; ++tx) {
          const Long px = position_reading(x, tx, i % x.size), tap = (tz * y.taps + ty) * x.taps + tx;
          if (px < 0) continue;
          total = total + widened(plane[((tap * z.positions + pz) * y.positions + py) * x.positions + px]);
        }
      }
    }
    store(images + i, total);
  }
}
