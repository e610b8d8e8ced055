"""The short-time Fourier transform and its inverse."""

from __future__ import annotations

import math

from rushlight._base import dtypes
from rushlight._base.callers import warn
from rushlight._core.arguments import as_int
from rushlight._core.promotion import floating
from rushlight._core.tensor import Tensor
from rushlight._dispatch.public import public
from rushlight._ops.base.checks import check_range
from rushlight._ops.base.reshaping import view_as_real
from rushlight._ops.shapes.folding import fold
from rushlight._ops.shapes.padding import pad
from rushlight._ops.signal.dft_primitives import complex_to_complex, complex_to_real, real_to_complex

_SIGNALS = (dtypes.float32, dtypes.float64, dtypes.complex64, dtypes.complex128)


def _framing(
    op: str, input: Tensor, n_fft: int, hop_length: int | None, win_length: int | None, window: Tensor | None
) -> tuple[int, int, Tensor]:
    """The hop, the window's length, and the window in the middle of a frame of `n_fft` samples."""
    n_fft = as_int(op, "n_fft", n_fft)
    hop = n_fft // 4 if hop_length is None else as_int(op, "hop_length", hop_length)
    width = n_fft if win_length is None else as_int(op, "win_length", win_length)
    if hop < 1 or not 0 < width <= n_fft:
        raise RuntimeError(
            f"{op}: expected hop_length > 0 and 0 < win_length <= n_fft, but got hop_length={hop}, win_length={width} "
            f"and n_fft={n_fft}."
        )
    if window is None:
        warn(
            f"{op}: A window was not provided, so a rectangular one is used, which leaks between frequencies. Pass "
            "one such as `torch.hann_window(n_fft)`, or `torch.ones(n_fft)` to keep this result."
        )
        window = input.new_ones(width, dtype=input.dtype.to_real())
    elif window.shape != (width,):
        raise RuntimeError(
            f"{op}: the window must have win_length={width} elements, but has shape {tuple(window.shape)}."
        )
    margin = (n_fft - width) // 2
    return hop, width, window if width == n_fft else pad(window, (margin, n_fft - width - margin))


@public(method=True, autocast="float32 on cpu")
def stft(
    input: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    pad_mode: str = "reflect",
    normalized: bool = False,
    onesided: bool | None = None,
    return_complex: bool | None = None,
    align_to_window: bool | None = None,
) -> Tensor:
    """Return the spectra of a signal's overlapping frames, in the shape `([batch,] frequencies, frames)`.

    Args:
        hop_length: The distance between frames, by default `n_fft // 4`.
        center: Pad the signal by `pad_mode`, so that frame t has its middle at `t * hop_length`.
        normalized: Divide by the square root of `n_fft`.
        onesided: Keep only the first `n_fft // 2 + 1` frequencies, as is the default for real signals.
        return_complex: If False, real and imaginary parts lie in a last dimension. Real signals must say which.
        align_to_window: Without `center`, start the window, rather than its frame, at `t * hop_length`.
    """
    if input.ndim not in (1, 2) or input.dtype not in _SIGNALS:
        raise RuntimeError(
            f"stft: expected a signal or a batch of them, in single or double precision, but got shape "
            f"{tuple(input.shape)} and dtype {input.dtype}."
        )
    hop, width, window = _framing("stft", input, n_fft, hop_length, win_length, window)
    is_complex = input.is_complex() or window.is_complex()
    if return_complex is None and not is_complex:
        raise RuntimeError("stft: a real input needs the argument return_complex. Pass return_complex=True.")
    if onesided and is_complex:
        raise RuntimeError("stft: a complex input or window has no one-sided spectrum. Leave out onesided.")
    if align_to_window is not None and center:
        raise RuntimeError("stft: align_to_window applies only with center=False.")
    if center:
        input = pad(input.unsqueeze(-2), (n_fft // 2, n_fft // 2), pad_mode).squeeze(-2)
    elif align_to_window:
        margin = (n_fft - width) // 2
        input = pad(input, (margin, n_fft - width - margin))
    if n_fft > input.shape[-1]:
        raise RuntimeError(f"stft: n_fft={n_fft} is more than the signal's {input.shape[-1]} samples. Pad the signal.")

    frames, power = input.unfold(-1, n_fft, hop) * window, 0.5 if normalized else 0
    if is_complex or (onesided is not None and not onesided):
        spectra = complex_to_complex(frames.to(frames.dtype.to_complex()), input.ndim, False, power).mT
    else:
        spectra = real_to_complex(frames, input.ndim, power).mT
    return spectra if return_complex is None or return_complex else view_as_real(spectra)


def _overlap_add(frames: Tensor, hop: int) -> Tensor:
    """The sum of frames `([batch,] samples, count)` that start `hop` apart."""
    size, count = frames.shape[-2:]
    return fold(frames, (1, size + hop * (count - 1)), (1, size), stride=(1, hop)).flatten(-3)


_UNCOVERED_ERROR = (
    "RuntimeError",
    "istft: window overlap add min: the squared windows must not sum to zero at any sample, but got {found}. "
    "Use center=True, a shorter hop_length or another window.",
)


@public(method=True)
def istft(
    input: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    normalized: bool = False,
    onesided: bool | None = None,
    length: int | None = None,
    return_complex: bool = False,
) -> Tensor:
    """Return the signal whose `stft`, with the same options, is nearest to `input`; cut or padded to `length`."""
    if input.ndim not in (2, 3) or input.dtype not in _SIGNALS[2:] or not input.numel():
        raise RuntimeError(
            f"istft: expected complex spectra ([batch,] frequencies, frames), but got shape {tuple(input.shape)} and "
            f"dtype {input.dtype}. Pass the result of `stft` with return_complex=True."
        )
    hop, width, window = _framing("istft", input, n_fft, hop_length, win_length, window)
    frequencies, count = input.shape[-2:]
    onesided = frequencies != n_fft if onesided is None else onesided
    if frequencies != (n_fft // 2 + 1 if onesided else n_fft):
        raise RuntimeError(f"istft: {frequencies} frequencies do not match n_fft={n_fft} with onesided={onesided}.")
    if hop > width or (length is not None and as_int("istft", "length", length) < 1):
        raise RuntimeError(f"istft: expected hop_length={hop} <= win_length={width}, and length={length} > 0.")
    if onesided if return_complex else window.is_complex():
        raise RuntimeError("istft: a complex window needs return_complex=True, and that needs onesided=False.")

    dim, power = input.ndim - 2, 0.5 if normalized else 1
    if return_complex:
        frames = complex_to_complex(input, dim, True, power)
    else:
        frames = complex_to_real(input[..., : n_fft // 2 + 1, :], dim, n_fft, power)
    column = window.to(floating(window.dtype)).unsqueeze(1)
    signal, weights = _overlap_add(frames * column, hop), _overlap_add(column.square().expand(n_fft, count), hop)
    start = n_fft // 2 if center else 0
    kept = slice(start, len(weights) - start if length is None else start + length)
    check_range(weights[kept].detach().abs(), 1e-11, math.inf, False, False, False, _UNCOVERED_ERROR)
    signal = signal[..., kept] / weights[kept]
    if length is None or signal.shape[-1] == length:
        return signal
    warn(f"istft: the signal is shorter than length={length}, and is padded with zeros.")
    return pad(signal, (0, length - signal.shape[-1]))
