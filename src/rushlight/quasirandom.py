"""Sobol sequences, which cover the unit cube more evenly than random points do."""

from __future__ import annotations

import numpy as np

import rushlight as rl
from rushlight import Tensor

__all__ = ["SobolEngine"]


def _direction_numbers(dimension: int, bits: int) -> np.ndarray:
    """Joe and Kuo's, of which SciPy has the table: a row for each dimension, and a column for each bit of an index."""
    try:
        from scipy.stats import qmc
    except ImportError:
        raise ImportError("SobolEngine: this needs SciPy. Run `pip install 'rushlight[scipy]'`.") from None
    return qmc.Sobol(dimension, scramble=False, bits=bits)._sv.astype(np.int64)


class SobolEngine:
    """Draws the points of a Sobol sequence in order.

    Args:
        scramble: Randomize the sequence, in a way that keeps it even.
        seed: For the scrambling. Without one, the default generator decides.

    >>> SobolEngine(2).draw(3)
    tensor([[0.0000, 0.0000],
            [0.5000, 0.5000],
            [0.7500, 0.2500]])
    """

    MAXBIT = 30
    MAXDIM = 21201

    def __init__(self, dimension: int, scramble: bool = False, seed: int | None = None) -> None:
        if not 1 <= dimension <= self.MAXDIM:
            raise ValueError(f"SobolEngine: dimension must be from 1 to {self.MAXDIM}, but is {dimension}.")
        self.dimension, self.scramble, self.seed, self.num_generated = dimension, scramble, seed, 0
        self._directions = _direction_numbers(dimension, self.MAXBIT)
        self._shift = np.zeros(dimension, np.int64)
        if scramble:
            self._scramble(None if seed is None else rl.Generator().manual_seed(seed))

    def _scramble(self, generator: rl.Generator | None) -> None:
        """Flip random digits, and multiply the digits by a random unit lower triangular matrix, modulo 2."""
        bits = self.MAXBIT
        rising = 1 << np.arange(bits)
        self._shift = rl.randint(2, (self.dimension, bits), generator=generator, device="cpu").numpy() @ rising
        drawn = rl.randint(2, (self.dimension, bits, bits), generator=generator, device="cpu").numpy()
        rows = (np.tril(drawn, -1) + np.eye(bits, dtype=np.int64)) @ rising[::-1]
        self._directions = np.bitwise_count(self._directions[:, :, None] & rows[:, None]) % 2 @ rising[::-1]

    def draw(self, n: int = 1, out: Tensor | None = None, dtype: rl.dtype | None = None) -> Tensor:
        """Return the next `n` points, one in each row."""
        start = self.num_generated
        self.fast_forward(n)
        indices = np.arange(start, start + n)
        gray_codes, points = indices ^ (indices >> 1), np.tile(self._shift, (n, 1))
        for bit in range(int(start + n).bit_length()):
            points[gray_codes >> bit & 1 == 1] ^= self._directions[:, bit]
        result = rl.tensor(points / 2**self.MAXBIT, dtype=dtype or rl.get_default_dtype())
        return result if out is None else out.resize_(result.shape).copy_(result)

    def draw_base2(self, m: int, out: Tensor | None = None, dtype: rl.dtype | None = None) -> Tensor:
        """Return the next `2**m` points, which must bring the number drawn to a power of two."""
        total = self.num_generated + 2**m
        if total & (total - 1):
            raise ValueError(
                f"draw_base2: {self.num_generated} points and {2**m} more make no power of two, so they would not be "
                "balanced. Use `draw` if that does not matter."
            )
        return self.draw(2**m, out, dtype)

    def fast_forward(self, n: int) -> SobolEngine:
        """Skip `n` points."""
        if not 0 <= n < 2**self.MAXBIT - self.num_generated:
            raise RuntimeError(f"SobolEngine: cannot go {n} points on from point {self.num_generated} of 2**30.")
        self.num_generated += n
        return self

    def reset(self) -> SobolEngine:
        """Go back to the first point."""
        self.num_generated = 0
        return self

    def __repr__(self) -> str:
        options = ", scramble=True" * self.scramble + ("" if self.seed is None else f", seed={self.seed}")
        return f"SobolEngine(dimension={self.dimension}{options})"
