import numpy as np
import pytest

import rushlight as rl

LENGTHS = [2, 3, 4, 6, 14, 22, 25, 49, 64, 90, 400, 840]


def assert_close(found, expected):
    found = found.resolve_conj().numpy()
    np.testing.assert_allclose(found, expected, 0, 10 * np.finfo(found.dtype).eps * np.abs(expected).max())


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("shape", "dim"), [((19, 0), 1), ((0, 13), 0), ((3, 0, 5), 1), ((2, 16, 0), 2), ((9, 0, 2), 1)], ids=str
)
def test_batches_match_numpy(isa, threads, dtype, shape, dim):
    rng = np.random.default_rng(0)
    for length, norm in zip(LENGTHS, ["backward", "ortho", "forward"] * 4):
        real, imag = rng.standard_normal((2, *[size or length for size in shape])).astype(dtype)
        for name, signal in [
            ("fft", real + 1j * imag),
            ("ifft", real + 1j * imag),
            ("rfft", real),
            ("irfft", real + 1j * imag),
        ]:
            expected = getattr(np.fft, name)(signal.astype(np.result_type(signal, np.float64)), length, dim, norm)
            assert_close(getattr(rl.fft, name)(rl.from_numpy(signal), length, dim, norm), expected)


def test_a_nan_stays_in_its_line(isa):
    signals = rl.ones(11, 12)
    signals[4, 3] = float("nan")
    for spectra in rl.fft.rfft(signals), rl.fft.fft(signals), rl.fft.fft(signals.T, dim=0).T:
        assert spectra.isnan().any(1).tolist() == [line == 4 for line in range(11)]
        assert spectra[5, 0] == 12
