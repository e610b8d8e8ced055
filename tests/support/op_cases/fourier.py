from op_cases import Case, T

LAYOUT = "the layout of a spectrum follows the FFT library"


def row(op, *args, **kwargs):
    return Case(op, *args, **kwargs).without(strides=LAYOUT)


def transforms(name):
    return [
        row(f"fft.{name}", T(2, 5), 6, norm="ortho"),
        row(f"fft.{name}", T(6, 2), 3, 0),
        row(f"fft.{name}2", T(2, 3, 4), norm="forward"),
        row(f"fft.{name}n", T(3, 2, 4), (5, 2), (2, 0)),
    ]


CASES = [
    *(case.also("complex128", "int64") for name in ("fft", "ifft", "irfft", "hfft") for case in transforms(name)),
    *(case for name in ("rfft", "ihfft") for case in transforms(name)),
    *(Case(f"fft.{name}", n, 0.5) for name in ("fftfreq", "rfftfreq") for n in (4, 5)),
    *(row(f"fft.{name}", T(3, 4)).also("int64") for name in ("fftshift", "ifftshift")),
    row("stft", T(2, 12), 6, 2, 4, T(4), return_complex=True).also("complex128"),
    row("stft", T(12), 4, 3, window=T(4), center=False, normalized=True, onesided=False, return_complex=False),
    row("stft", T(12), 6, 1, 2, T(2), center=False, return_complex=True, align_to_window=True),
    row("istft", T(2, 4, 5), 6, 2, 4, T(4, low=0.5, dtype="float64"), length=7).only("complex128"),
    row("istft", T(4, 3), 4, 2, window=T(4, low=0.5), normalized=True, return_complex=True).only("complex128"),
]
