// Random draws from Philox 4x32-10 (Salmon and others, 2011). Each element has a stream of its own, named by the seed,
// the generator's offset and the element's number, so the values do not depend on how the launch is shaped.

struct Position {
  Long seed, offset;
};

struct Stream {
  Word seed, offset, element;
  unsigned used, words[4];

  INLINE Stream(Position at, Long element) : seed(at.seed), offset(at.offset), element(element), used(0) {}

  CALLED unsigned next() {
    if (used % 4 == 0) {
      // The top quarter of the element's number is free to count its blocks of four words.
      const Word place = element ^ (Word)(used / 4) << 48;
      unsigned a = offset, b = offset >> 32, c = place, d = place >> 32, low_key = seed, high_key = seed >> 32;
      for (int round = 0; round < 10; ++round, low_key += 0x9e3779b9u, high_key += 0xbb67ae85u) {
        const Word first = (Word)a * 0xd2511f53u, second = (Word)c * 0xcd9e8d57u;
        a = (unsigned)(second >> 32) ^ b ^ low_key, b = (unsigned)second;
        c = (unsigned)(first >> 32) ^ d ^ high_key, d = (unsigned)first;
      }
      words[0] = a, words[1] = b, words[2] = c, words[3] = d;
    }
    return words[used++ % 4];
  }

  INLINE Word bits() {
    const Word low = next();
    return low | (Word)next() << 32;
  }

  // In [0, 1).
  INLINE Item level() {
    return sizeof(Item) == 4 ? (Item)(next() >> 8) * (Item)0x1p-24 : (Item)(bits() >> 11) * (Item)0x1p-53;
  }

  // In (0, 1), so that its logarithm is finite and not zero.
  INLINE double inner_level() { return ((double)(bits() >> 12) + 0.5) * 0x1p-52; }

  template <class T>
  INLINE T normal() {
    const T radius = sqrt(-2 * log((T)inner_level()));
    return radius * cos((T)(6.283185307179586 * inner_level()));
  }

  // Marsaglia and Tsang (2000). A shape below 1 is raised by 1, and the draw shrunk to make up for it.
  CALLED double gamma(double shape) {
    if (!(shape > 0) || shape == INFINITE) return shape < 0 ? INFINITE - INFINITE : shape;
    const double shrink = shape < 1 ? pow(inner_level(), 1 / shape) : 1;
    const double centre = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
    for (;;) {
      const double noise = normal<double>(), root = noise / sqrt(9 * centre), excess = root * (3 + root * (3 + root));
      if (root > -1 && log(inner_level()) < noise * noise / 2 + centre * (3 * log1p(root) - excess)) {
        return shrink * centre * (1 + root) * (1 + root) * (1 + root);
      }
    }
  }

  // The middle one of many uniform levels is a Beta draw, and settles half of the trials at once.
  CALLED double binomial(double trials, double chance) {
    if (trials != trials || chance != chance) return trials + chance;
    if (trials <= 0 || chance <= 0) return 0;
    if (chance >= 1 || trials == INFINITE) return trials;
    double successes = 0;
    while (trials > 16) {
      const double rank = floor(trials / 2) + 1, below = gamma(rank);
      const double level = below / (below + gamma(trials + 1 - rank));
      if (level <= chance) {
        successes += rank, trials -= rank, chance = (chance - level) / (1 - level);
      } else {
        trials = rank - 1, chance /= level;
      }
    }
    for (; trials >= 1; --trials) successes += inner_level() < chance;
    return successes;
  }

  // The time of a far-off event is a Gamma draw, and settles most of the interval at once.
  INLINE double poisson(double rate) {
    if (rate == INFINITE) return rate;
    double events = 0;
    while (rate > 16) {
      const double rank = floor(rate * 0.875), time = gamma(rank);
      if (time >= rate) return events + binomial(rank - 1, rate / time);
      events += rank, rate -= time;
    }
    while ((rate += log(inner_level())) > 0) ++events;
    return events;
  }
};

enum Law { kUniform, kNormal, kMask, kExponential, kCauchy, kLogNormal, kGeometric };

KERNEL draw(Item* result, Long count, Position at, Long law, double first, double second) {
  const Item a = (Item)first, b = (Item)second;
  FOR_EACH(i, count) {
    Stream stream(at, i);
    Item value;
    if (law == kUniform) {
      value = a + (b - a) * stream.level();
      if (value >= b) value = a;
    } else if (law == kMask) {
      value = stream.level() < a ? b : 0;
    } else if (law == kNormal || law == kLogNormal) {
      value = a + b * stream.normal<Item>();
      if (law == kLogNormal) value = exp(value);
    } else if (law == kCauchy) {
      value = (Item)(first + second * tan(3.141592653589793 * (stream.inner_level() - 0.5)));
    } else {
      const double wait = -log(stream.inner_level());
      value = (Item)(law == kExponential ? wait / first : ceil(wait / -log1p(-first)));
    }
    result[i] = value;
  }
}

// A range of 0 stands for 2^64.
KERNEL draw_integers(Long* result, Long count, Position at, Long low, Long range) {
  FOR_EACH(i, count) {
    Stream stream(at, i);
    Word bits = stream.bits();
    // The lowest words would make the low remainders more likely than the others.
    while (range && bits < (0 - (Word)range) % (Word)range) bits = stream.bits();
    result[i] = (Long)((Word)low + (range ? bits % (Word)range : bits));
  }
}

enum ElementLaw { kGamma, kPoisson, kBinomial };

KERNEL draw_each(Item* result, Long count, Position at, Long law, const Item* first, const Item* second) {
  FOR_EACH(i, count) {
    Stream stream(at, i);
    result[i] = (Item)(law == kGamma     ? stream.gamma(first[i])
                       : law == kPoisson ? stream.poisson(first[i])
                                         : stream.binomial(first[i], second[i]));
  }
}
