"""The functions of `fft`: transforms over any dimensions, and the frequencies of their results."""

from __future__ import annotations

from collections.abc import Sequence

from rushlight._base import dtypes, formats
from rushlight._base.dtypes import DType
from rushlight._core.arguments import as_int, as_ints, check_sizes, normalize_dims
from rushlight._core.promotion import floating
from rushlight._core.tensor import Tensor
from rushlight._core.types import DeviceLike, Dims
from rushlight._dispatch.public import FFT, public
from rushlight._ops.base.conversion import cast
from rushlight._ops.base.creation import deliver_range, requested_kind
from rushlight._ops.base.ranges import arange
from rushlight._ops.base.slicing import narrow
from rushlight._ops.shapes.padding import pad
from rushlight._ops.signal.dft_primitives import complex_to_complex, complex_to_real, real_to_complex

# The power of the length by which a forward transform is divided. Its inverse is divided by the rest.
_POWERS = {None: 0, "backward": 0, "ortho": 0.5, "forward": 1}


def _power(op: str, norm: str | None, inverse: bool) -> float:
    if norm not in _POWERS:
        raise RuntimeError(f"fft.{op}: norm must be 'backward', 'ortho' or 'forward', but is {norm!r}.")
    return 1 - _POWERS[norm] if inverse else _POWERS[norm]


def _signal(op: str, input: Tensor) -> Tensor:
    dtype = floating(input.dtype)
    if dtypes.computed_in(dtype) is not dtype:
        raise RuntimeError(f"fft.{op}: unsupported dtype {dtype}. Use single or double precision, as with `.float()`.")
    return cast(input, dtype)


def _lengths(op: str, input: Tensor, s: Dims | None, dim: Dims | None, halved: bool = False) -> dict[int, int]:
    """The signal's length along each dimension to transform. With `halved` the last holds half a spectrum."""
    sizes = None if s is None else as_ints(f"fft.{op}", "a length", s)
    if dim is None:
        if sizes is not None and len(sizes) > input.ndim:
            raise RuntimeError(f"fft.{op}: got {len(sizes)} lengths, but the shape is only {tuple(input.shape)}.")
        dim = tuple(range(0 if sizes is None else input.ndim - len(sizes), input.ndim))
    dims = normalize_dims(f"fft.{op}", dim, input.ndim)
    if dims and not input.ndim:
        raise IndexError(f"fft.{op}: dim is {dim}, but the tensor has no dimensions. Use `unsqueeze`.")
    if sizes is not None and len(sizes) != len(dims):
        raise RuntimeError(f"fft.{op}: s={s} and dim={dim} must be equally long.")
    lengths = {}
    for each, size in zip(dims, sizes or [-1] * len(dims)):
        held = input._shape[each]
        lengths[each] = size if size != -1 else 2 * (held - 1) if halved and each == dims[-1] else held
        if lengths[each] < 1:
            raise RuntimeError(
                f"fft.{op}: invalid number of data points ({lengths[each]}) along dimension {each} of shape "
                f"{tuple(input.shape)}. Ask for a positive length."
            )
    return lengths


def _one_length(op: str, n: int | None) -> int | None:
    """Unlike `s`, `n` has no use for -1."""
    if n is not None and as_int(f"fft.{op}", "n", n) < 1:
        raise RuntimeError(f"fft.{op}: invalid number of data points ({n}). Ask for a positive length.")
    return n


def _resized(input: Tensor, lengths: dict[int, int]) -> Tensor:
    for dim, length in lengths.items():
        held = input._shape[dim]
        if held > length:
            input = narrow(input, dim, 0, length)
        elif held < length:
            input = pad(input, [0, 0] * (input.ndim - dim - 1) + [0, length - held])
    return input


def _along_each(input: Tensor, dims: Sequence[int], inverse: bool, power: float) -> Tensor:
    for dim in dims:
        input = complex_to_complex(input, dim, inverse, power)
    return input


def _last_dim(op: str, lengths: dict[int, int]) -> tuple[list[int], int]:
    if not lengths:
        raise RuntimeError(f"fft.{op}: must transform at least one dimension. Name one in `dim`.")
    *others, last = lengths
    return others, last


def _whole(op: str, input: Tensor, s: Dims | None, dim: Dims | None, norm: str | None, inverse: bool) -> Tensor:
    input, power, lengths = _signal(op, input), _power(op, norm, inverse), _lengths(op, input, s, dim)
    input = cast(_resized(input, lengths), input.dtype.to_complex())
    return _along_each(input, list(lengths), inverse, power) if lengths else input.clone()


def _to_half(op: str, input: Tensor, s: Dims | None, dim: Dims | None, norm: str | None, inverse: bool) -> Tensor:
    if input.is_complex():
        raise RuntimeError(f"fft.{op}: expects a real input, but got {input.dtype}. Use `fft` or `ifft`.")
    input, power, lengths = _signal(op, input), _power(op, norm, inverse), _lengths(op, input, s, dim)
    others, last = _last_dim(op, lengths)
    spectrum = _along_each(real_to_complex(_resized(input, lengths), last, power), others, False, power)
    # For a real signal the two directions differ by a conjugate.
    return spectrum.conj_physical() if inverse else spectrum


def _from_half(op: str, input: Tensor, s: Dims | None, dim: Dims | None, norm: str | None, inverse: bool) -> Tensor:
    input, power, lengths = _signal(op, input), _power(op, norm, inverse), _lengths(op, input, s, dim, True)
    others, last = _last_dim(op, lengths)
    spectrum = cast(_resized(input, {**lengths, last: lengths[last] // 2 + 1}), input.dtype.to_complex())
    spectrum = _along_each(spectrum if inverse else spectrum.conj(), others, True, power)
    return complex_to_real(spectrum, last, lengths[last], power)


@public(into=FFT, out="cast", autocast="float32 on cpu")
def fft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """Return the discrete Fourier transform along `dim`, of the signal cut or padded with zeros to length `n`.

    `norm` names the direction that is divided by the length: "backward", the default, or "forward". With "ortho" both
    are divided by its square root.

    >>> rl.fft.fft(rl.tensor([1.0, 2.0]))
    tensor([ 3.+0.j, -1.+0.j])
    """
    return _whole("fft", input, _one_length("fft", n), (dim,), norm, False)


@public(into=FFT, out="cast", autocast="float32 on cpu")
def fft2(input: Tensor, s: Dims | None = None, dim: Dims | None = (-2, -1), norm: str | None = None) -> Tensor:
    """Like `fftn`, but by default over the last two dimensions."""
    return _whole("fft2", input, s, dim, norm, False)


@public(into=FFT, out="cast", autocast="float32 on cpu")
def fftn(input: Tensor, s: Dims | None = None, dim: Dims | None = None, norm: str | None = None) -> Tensor:
    """Like `fft`, over all dimensions or those in `dim`, with the lengths `s`."""
    return _whole("fftn", input, s, dim, norm, False)


@public(into=FFT, out="cast", autocast="float32 on cpu")
def ifft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """Return the inverse of `fft`."""
    return _whole("ifft", input, _one_length("ifft", n), (dim,), norm, True)


@public(into=FFT, out="cast", autocast="float32 on cpu")
def ifft2(input: Tensor, s: Dims | None = None, dim: Dims | None = (-2, -1), norm: str | None = None) -> Tensor:
    """Like `ifftn`, but by default over the last two dimensions."""
    return _whole("ifft2", input, s, dim, norm, True)


@public(into=FFT, out="cast", autocast="float32 on cpu")
def ifftn(input: Tensor, s: Dims | None = None, dim: Dims | None = None, norm: str | None = None) -> Tensor:
    """Like `ifft`, over all dimensions or those in `dim`, with the lengths `s`."""
    return _whole("ifftn", input, s, dim, norm, True)


@public(into=FFT, out="cast", autocast="float32 on cpu")
def rfft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """Return the first `n // 2 + 1` frequencies of `fft` of a real signal. The others are their conjugates."""
    return _to_half("rfft", input, _one_length("rfft", n), (dim,), norm, False)


@public(into=FFT, out="cast", autocast="float32 on cpu")
def rfft2(input: Tensor, s: Dims | None = None, dim: Dims | None = (-2, -1), norm: str | None = None) -> Tensor:
    """Like `rfftn`, but by default over the last two dimensions."""
    return _to_half("rfft2", input, s, dim, norm, False)


@public(into=FFT, out="cast", autocast="float32 on cpu")
def rfftn(input: Tensor, s: Dims | None = None, dim: Dims | None = None, norm: str | None = None) -> Tensor:
    """Like `rfft`, over all dimensions or those in `dim`, with the lengths `s`. Only the last is halved."""
    return _to_half("rfftn", input, s, dim, norm, False)


@public(into=FFT, out=dtypes.REAL_FLOATS, autocast="float32 on cpu")
def irfft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """Return the real signal of length `n` whose `rfft` is `input`. By default `n` is even."""
    return _from_half("irfft", input, _one_length("irfft", n), (dim,), norm, True)


@public(into=FFT, out=dtypes.REAL_FLOATS, autocast="float32 on cpu")
def irfft2(input: Tensor, s: Dims | None = None, dim: Dims | None = (-2, -1), norm: str | None = None) -> Tensor:
    """Like `irfftn`, but by default over the last two dimensions."""
    return _from_half("irfft2", input, s, dim, norm, True)


@public(into=FFT, out=dtypes.REAL_FLOATS, autocast="float32 on cpu")
def irfftn(input: Tensor, s: Dims | None = None, dim: Dims | None = None, norm: str | None = None) -> Tensor:
    """Like `irfft`, over all dimensions or those in `dim`, with the lengths `s`. Only the last is halved."""
    return _from_half("irfftn", input, s, dim, norm, True)


@public(into=FFT, out=dtypes.REAL_FLOATS, autocast="float32 on cpu")
def hfft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """Return `fft` of a signal of length `n` with Hermitian symmetry, given its first half. The result is real."""
    return _from_half("hfft", input, _one_length("hfft", n), (dim,), norm, False)


@public(into=FFT, out=dtypes.REAL_FLOATS)
def hfft2(input: Tensor, s: Dims | None = None, dim: Dims | None = (-2, -1), norm: str | None = None) -> Tensor:
    """Like `hfftn`, but by default over the last two dimensions."""
    return _from_half("hfft2", input, s, dim, norm, False)


@public(into=FFT, out=dtypes.REAL_FLOATS)
def hfftn(input: Tensor, s: Dims | None = None, dim: Dims | None = None, norm: str | None = None) -> Tensor:
    """Like `hfft`, over all dimensions or those in `dim`, with the lengths `s`. Only the last is halved."""
    return _from_half("hfftn", input, s, dim, norm, False)


@public(into=FFT, out=True, autocast="float32 on cpu")
def ihfft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    """Return the inverse of `hfft`: the first half of `ifft` of a real spectrum."""
    return _to_half("ihfft", input, _one_length("ihfft", n), (dim,), norm, True)


@public(into=FFT, out="cast")
def ihfft2(input: Tensor, s: Dims | None = None, dim: Dims | None = (-2, -1), norm: str | None = None) -> Tensor:
    """Like `ihfftn`, but by default over the last two dimensions."""
    return _to_half("ihfft2", input, s, dim, norm, True)


@public(into=FFT, out="cast")
def ihfftn(input: Tensor, s: Dims | None = None, dim: Dims | None = None, norm: str | None = None) -> Tensor:
    """Like `ihfft`, over all dimensions or those in `dim`, with the lengths `s`. Only the last is halved."""
    return _to_half("ihfftn", input, s, dim, norm, True)


def _in_cycles(op: str, counts: Tensor, n: int, d: float, dtype: DType) -> Tensor:
    if dtype not in dtypes.FLOATS:
        raise RuntimeError(f"fft.{op}: dtype must be floating point or complex, but is {dtype}.")
    return cast(counts.double() / (n * d), dtype)


@public(into=FFT)
def fftfreq(
    n: int,
    d: float = 1.0,
    *,
    out: Tensor | None = None,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
) -> Tensor:
    """Return the frequency of each element of `fft` of `n` samples taken `d` apart.

    >>> rl.fft.fftfreq(4)
    tensor([ 0.0000,  0.2500, -0.5000, -0.2500])
    """
    kind = requested_kind("fft.fftfreq", dtype, device, layout, out)
    (n,) = check_sizes("fft.fftfreq", (as_int("fft.fftfreq", "n", n),))
    counts = arange(-(n // 2), n - n // 2, device=kind.device).roll(-(n // 2))
    return deliver_range("fft.fftfreq", _in_cycles("fftfreq", counts, n, d, kind.dtype), requires_grad, out)


@public(into=FFT)
def rfftfreq(
    n: int,
    d: float = 1.0,
    *,
    out: Tensor | None = None,
    dtype: DType | None = None,
    layout: formats.layout | None = None,
    device: DeviceLike = None,
    requires_grad: bool = False,
) -> Tensor:
    """Return the frequency of each element of `rfft` of `n` samples taken `d` apart."""
    kind = requested_kind("fft.rfftfreq", dtype, device, layout, out)
    (n,) = check_sizes("fft.rfftfreq", (as_int("fft.rfftfreq", "n", n),))
    counts = arange(n // 2 + 1, device=kind.device)
    return deliver_range("fft.rfftfreq", _in_cycles("rfftfreq", counts, n, d, kind.dtype), requires_grad, out)


def _shifted(op: str, input: Tensor, dim: Dims | None, direction: int) -> Tensor:
    dims = tuple(range(input.ndim)) if dim is None else normalize_dims(f"fft.{op}", dim, input.ndim)
    if not dims or not input.ndim:
        raise RuntimeError(f"fft.{op}: there is no dimension to shift, with shape {tuple(input.shape)} and dim={dim}.")
    return input.roll([direction * (input.shape[each] // 2) for each in dims], dims)


@public(into=FFT)
def fftshift(input: Tensor, dim: Dims | None = None) -> Tensor:
    """Put a spectrum in ascending order of frequency, with zero in the middle, along `dim` or along all."""
    return _shifted("fftshift", input, dim, 1)


@public(into=FFT)
def ifftshift(input: Tensor, dim: Dims | None = None) -> Tensor:
    """Undo `fftshift`."""
    return _shifted("ifftshift", input, dim, -1)
