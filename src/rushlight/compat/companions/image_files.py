"""torchvision's image files, read and written by Pillow, which torchvision requires."""

from __future__ import annotations

import io
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps, ImageSequence

import rushlight as rl
from rushlight import Tensor

__all__ = [
    "decode_gif", "decode_image", "decode_jpeg", "decode_png", "decode_webp", "encode_jpeg", "encode_png", "read_file",
    "write_file",
]  # fmt: skip

# In the order of torchvision's `ImageReadMode`.
_MODES = (None, "L", "LA", "RGB", "RGBA")
_PNG_DEPTH, _PNG_COLOUR = 24, 25  # Places in the file's header.


def _bytes(op: str, data: Tensor) -> bytes:
    if data.dtype != rl.uint8 or data.ndim != 1:
        raise RuntimeError(f"{op}: needs a 1-dimensional uint8 tensor, not {tuple(data.shape)} of {data.dtype}.")
    return data.numpy().tobytes()


def read_file(filename: str) -> Tensor:
    try:
        data = np.fromfile(filename, np.uint8)
    except OSError as error:
        raise RuntimeError(str(error)) from None
    if not len(data):
        raise RuntimeError(f"read_file: Expected a non empty file, but {filename!r} is empty.")
    return rl.from_numpy(data)


def write_file(filename: str, data: Tensor) -> None:
    try:
        Path(filename).write_bytes(_bytes("write_file", data))
    except OSError as error:
        raise RuntimeError(f"write_file: {error}") from None


def _decode(op: str, data: Tensor, formats: str, mode: int, upright: bool = False) -> Tensor:
    encoded = _bytes(op, data)
    try:
        with Image.open(io.BytesIO(encoded), formats=formats.split()) as image:
            if image.format == "GIF":
                frames = np.stack([np.asarray(frame.convert("RGB")) for frame in ImageSequence.Iterator(image)])
                return rl.from_numpy(frames).movedim(-1, 1).squeeze(0)
            return rl.from_numpy(np.atleast_3d(_pixels(image, encoded, _MODES[mode], upright))).movedim(-1, 0)
    except Image.UnidentifiedImageError:
        raise RuntimeError(f"{op}: Unsupported image file. It is not in any of the formats {formats}.") from None
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise RuntimeError(f"{op}: cannot read the image: {error}") from error


def _pixels(image: Any, encoded: bytes, mode: str | None, upright: bool) -> np.ndarray[Any, Any]:
    is_deep = image.format == "PNG" and encoded[_PNG_DEPTH] == 16
    if is_deep and (encoded[_PNG_COLOUR] or mode in ("LA", "RGBA")):
        raise ValueError("Pillow keeps only 8 of the 16 bits of colour and alpha. Read such a file with OpenCV.")
    if image.format in ("JPEG", "MPO") and mode in ("LA", "RGBA"):
        raise ValueError("the provided mode is not supported for JPEG files, which have no alpha.")
    if image.format in ("JPEG", "MPO") and mode == "L":
        image.draft("L", None)  # The file's own luma, and not one worked out from rounded colours.
    if upright:
        image = ImageOps.exif_transpose(image)
    if is_deep:
        return np.array(image, np.uint16)[..., None].repeat(len(mode or "L"), -1)
    if mode is None and image.mode == "CMYK":
        return 255 - np.asarray(image)  # Pillow inverts what the file holds.
    if image.mode == "P" and mode:
        image = image.convert("RGBA")  # Pillow warns of any other way to drop a palette's transparency.
    return np.array(image.convert(mode or "L") if mode or image.mode == "1" else image)


def decode_image(data: Tensor, mode: int, apply_exif_orientation: bool = False) -> Tensor:
    return _decode("decode_image", data, "JPEG PNG GIF WEBP", mode, apply_exif_orientation)


def decode_png(data: Tensor, mode: int, apply_exif_orientation: bool = False) -> Tensor:
    return _decode("decode_png", data, "PNG", mode, apply_exif_orientation)


def decode_jpeg(data: Tensor, mode: int, apply_exif_orientation: bool = False) -> Tensor:
    return _decode("decode_jpeg", data, "JPEG", mode, apply_exif_orientation)


def decode_webp(encoded_data: Tensor, mode: int) -> Tensor:
    return _decode("decode_webp", encoded_data, "WEBP", mode)


def decode_gif(encoded_data: Tensor) -> Tensor:
    return _decode("decode_gif", encoded_data, "GIF", 0)


def _encode(op: str, data: Tensor, format: str, **options: int) -> Tensor:
    if data.dtype != rl.uint8 or data.ndim != 3 or len(data) not in (1, 3) or not data.numel():
        raise RuntimeError(
            f"{op}: needs a uint8 tensor of shape (1, H, W) or (3, H, W), not {tuple(data.shape)} of {data.dtype}."
        )
    file = io.BytesIO()
    Image.fromarray(data.movedim(0, -1).squeeze(-1).contiguous().numpy()).save(file, format, **options)
    return rl.frombuffer(bytearray(file.getbuffer()), dtype=rl.uint8)


def encode_png(data: Tensor, compression_level: int) -> Tensor:
    if not 0 <= compression_level <= 9:
        raise RuntimeError(f"encode_png: Compression level should be between 0 and 9, not {compression_level}.")
    return _encode("encode_png", data, "PNG", compress_level=compression_level)


def encode_jpeg(data: Tensor, quality: int) -> Tensor:
    return _encode("encode_jpeg", data, "JPEG", quality=quality)
