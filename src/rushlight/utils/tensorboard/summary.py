"""Single entries of a log, as TensorBoard's protocol buffers."""

from __future__ import annotations

import io
import json
import wave
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from tensorboard.compat.proto.summary_pb2 import HistogramProto, Summary, SummaryMetadata
from tensorboard.plugins.custom_scalar import layout_pb2
from tensorboard.plugins.hparams import api_pb2, plugin_data_pb2
from tensorboard.plugins.mesh import metadata as mesh_metadata
from tensorboard.plugins.pr_curve.plugin_data_pb2 import PrCurvePluginData
from tensorboard.util.tensor_util import make_tensor_proto

import rushlight as rl

Array = np.ndarray[Any, Any]


def make_np(value: Any) -> Array:
    if isinstance(value, rl.Tensor):
        return (value.float() if value.dtype is rl.bfloat16 else value).numpy(force=True)
    return np.asarray(value)


def _entry(tag: str, plugin: str = "", content: bytes = b"", **value: Any) -> Summary:
    if plugin:
        value["metadata"] = SummaryMetadata(plugin_data=SummaryMetadata.PluginData(plugin_name=plugin, content=content))
    return Summary(value=[Summary.Value(tag=tag, **value)])


def scalar(
    name: str, tensor: Any, collections: Any = None, new_style: bool = False, double_precision: bool = False
) -> Summary:
    if (value := make_np(tensor)).size != 1:
        raise AssertionError(f"add_scalar: {name!r} needs one number, but got shape {value.shape}. Take its mean.")
    if not new_style:
        return _entry(name, simple_value=float(value.item()))
    number = value.reshape(()).astype(np.float64 if double_precision else np.float32)
    return _entry(name, "scalars", tensor=make_tensor_proto(number))


def tensor_proto(tag: str, tensor: Any) -> Summary:
    return _entry(tag, "tensor", tensor=make_tensor_proto(make_np(tensor)))


def text(tag: str, text: str) -> Summary:
    return _entry(f"{tag}/text_summary", "text", tensor=make_tensor_proto([text.encode()]))


def histogram_raw(
    name: str,
    min: float,
    max: float,
    num: float,
    sum: float,
    sum_squares: float,
    bucket_limits: Any,
    bucket_counts: Any,
) -> Summary:
    if len(bucket_limits) != len(bucket_counts):
        raise ValueError(f"add_histogram_raw: got {len(bucket_limits)} limits for {len(bucket_counts)} counts.")
    totals = {"min": min, "max": max, "num": num, "sum": sum, "sum_squares": sum_squares}
    return _entry(name, histo=HistogramProto(**totals, bucket_limit=bucket_limits, bucket=bucket_counts))


def histogram(name: str, values: Any, bins: Any, max_bins: int | None = None) -> Summary:
    values = make_np(values).astype(float).ravel()
    if isinstance(bins, str) and bins == "tensorflow":
        positive = 1e-12 * 1.1 ** np.arange(774)
        bins = np.r_[-positive[::-1], 0, positive]
    counts, edges = np.histogram(values, bins)
    if not counts.any():
        raise ValueError(f"add_histogram: The histogram of {name!r} is empty: it has no finite value.")
    if max_bins is not None and len(counts) > max_bins:
        starts = np.arange(0, len(counts), len(counts) // max_bins)
        counts, edges = np.add.reduceat(counts, starts), np.r_[edges[starts], edges[-1]]
    # Only right edges are stored, so an empty bucket in front holds the first left edge.
    first, last = np.flatnonzero(counts)[[0, -1]]
    buckets = edges[first : last + 2].tolist(), [0, *counts[first : last + 1].tolist()]
    return histogram_raw(name, values.min(), values.max(), len(values), values.sum(), values @ values, *buckets)


def _as_bytes(pixels: Array) -> Array:
    return pixels if pixels.dtype == np.uint8 else (pixels.astype(np.float32) * 255).clip(0, 255).astype(np.uint8)


def picture(tensor: Any, dataformats: str, columns: int = 8) -> Any:
    """A Pillow image, in which a batch becomes a grid."""
    from PIL import Image

    pixels, axes = _as_bytes(make_np(tensor)), dataformats.upper()
    if pixels.ndim != len(axes) or len({*axes} & {*"NHWC"}) != len(axes):
        raise AssertionError(f"add_image: shape {pixels.shape} does not fit dataformats={dataformats!r}.")
    axes += (missing := "".join(axis for axis in "NHWC" if axis not in axes))
    pixels = pixels.reshape(*pixels.shape, *[1] * len(missing)).transpose([axes.index(axis) for axis in "NHWC"])
    pixels = pixels.repeat(3, -1) if pixels.shape[-1] == 1 else pixels
    (count, height, width, channels), columns = pixels.shape, min(columns, len(pixels))
    grid = np.pad(pixels, [(0, -count % columns), (0, 0), (0, 0), (0, 0)]).reshape(-1, columns, height, width, channels)
    return Image.fromarray(grid.swapaxes(1, 2).reshape(-1, columns * width, channels))


def encoded(picture: Any, format: str = "PNG", **options: Any) -> bytes:
    picture.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def _image(tag: str, first: Any, format: str = "PNG", **options: Any) -> Summary:
    size = {"height": first.height, "width": first.width, "colorspace": len(first.getbands())}
    return _entry(tag, image=Summary.Image(**size, encoded_image_string=encoded(first, format, **options)))


def image(tag: str, tensor: Any, rescale: float = 1, dataformats: str = "NCHW") -> Summary:
    return image_boxes(tag, tensor, (), rescale, dataformats)


def image_boxes(
    tag: str, tensor_image: Any, tensor_boxes: Any, rescale: float = 1, dataformats: str = "CHW", labels: Any = None
) -> Summary:
    from PIL import ImageDraw

    whole = picture(tensor_image, dataformats)
    for number, box in enumerate(make_np(tensor_boxes).tolist()):
        ImageDraw.Draw(whole).rectangle(box, outline="red", width=2)
        if labels is not None:
            ImageDraw.Draw(whole).text((box[0] + 3, box[1] + 2), labels[number], fill="red")
    return _image(tag, whole.resize((int(whole.width * rescale), int(whole.height * rescale))))


def video(tag: str, tensor: Any, fps: float = 4) -> Summary:
    first, *rest = (picture(frame, "NCHW") for frame in make_np(tensor).swapaxes(0, 1))
    return _image(tag, first, "GIF", save_all=True, append_images=rest, duration=1000 / fps, loop=0)


def audio(tag: str, tensor: Any, sample_rate: int = 44100) -> Summary:
    if (samples := make_np(tensor).squeeze()).ndim != 1:
        raise AssertionError(f"add_audio: needs one channel, but got shape {samples.shape}.")
    with wave.open(file := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 2, sample_rate, len(samples), "NONE", ""))
        sound.writeframes((samples.clip(-1, 1) * 32767).astype(np.int16).tobytes())
    facts = {"sample_rate": sample_rate, "num_channels": 1, "length_frames": len(samples), "content_type": "audio/wav"}
    return _entry(tag, audio=Summary.Audio(**facts, encoded_audio_string=file.getvalue()))


def pr_curve_raw(
    tag: str, tp: Any, fp: Any, tn: Any, fn: Any, precision: Any, recall: Any, num_thresholds: int = 127
) -> Summary:
    rows = np.stack([make_np(each) for each in (tp, fp, tn, fn, precision, recall)]).astype(np.float32)
    content = PrCurvePluginData(num_thresholds=min(num_thresholds, 127)).SerializeToString()
    return _entry(tag, "pr_curves", content, tensor=make_tensor_proto(rows))


def pr_curve(tag: str, labels: Any, predictions: Any, num_thresholds: int = 127, weights: Any = None) -> Summary:
    count, truth = min(num_thresholds, 127), make_np(labels).astype(float)
    buckets, weights = np.floor(make_np(predictions) * (count - 1)), 1 if weights is None else make_np(weights)
    tp, fp = (
        np.histogram(buckets, count, (0, count - 1), weights=each * weights)[0][::-1].cumsum()[::-1]
        for each in (truth, 1 - truth)
    )
    return pr_curve_raw(tag, tp, fp, fp[0] - fp, tp[0] - tp, tp / (tp + fp).clip(1e-7), tp / max(tp[0], 1e-7), count)


def hparams(
    hparam_dict: Any = None, metric_dict: Any = None, hparam_domain_discrete: Mapping[str, list[Any]] | None = None
) -> tuple[Summary, Summary, Summary]:
    """The entries that describe the experiment, begin a session and end it."""
    if not isinstance(hparam_dict, dict) or not isinstance(metric_dict, dict):
        raise TypeError("add_hparams: hparam_dict and metric_dict should be dictionaries.")
    experiment = api_pb2.Experiment(metric_infos=[{"name": {"tag": name}} for name in metric_dict])
    start = plugin_data_pb2.SessionStartInfo()
    for name, given in hparam_dict.items():
        value = given.item() if isinstance(given, rl.Tensor | np.generic) else given
        if value is None:
            continue
        if not isinstance(value, int | float | str):
            raise ValueError(f"add_hparams: {name!r} must be an int, float, str, bool or Tensor, not {given!r}.")
        kind = "string" if isinstance(value, str) else "bool" if isinstance(value, bool) else "number"
        setattr(start.hparams[name], f"{kind}_value", value)
        info = experiment.hparam_infos.add(name=name, type=f"DATA_TYPE_{kind.replace('number', 'float64').upper()}")
        if hparam_domain_discrete and name in hparam_domain_discrete:
            info.domain_discrete.extend(hparam_domain_discrete[name])
    parts = {"experiment": experiment, "session_start_info": start, "session_end_info": {"status": "STATUS_SUCCESS"}}
    first, second, third = (
        _entry(f"_hparams_/{name}", "hparams", plugin_data_pb2.HParamsPluginData(**{name: part}).SerializeToString())
        for name, part in parts.items()
    )
    return first, second, third


def custom_scalars(layout: Mapping[str, Mapping[str, Sequence[Any]]]) -> Summary:
    def chart(title: str, kind: str, tags: Sequence[str]) -> dict[str, Any]:
        if kind != "Margin":
            return {"title": title, "multiline": {"tag": tags}}
        return {"title": title, "margin": {"series": [dict(zip(("value", "lower", "upper"), tags, strict=True))]}}

    groups = [{"title": name, "chart": [chart(k, *v) for k, v in charts.items()]} for name, charts in layout.items()]
    config = make_tensor_proto(layout_pb2.Layout(category=groups).SerializeToString())
    return _entry("custom_scalars__config__", "custom_scalars", tensor=config)


def mesh(tag: str, vertices: Any, colors: Any, faces: Any, config_dict: Any) -> Summary:
    # By TensorBoard's numbers for the kinds of content.
    parts = {kind: make_np(part) for kind, part in enumerate((vertices, faces, colors), 1) if part is not None}
    present, config, found = mesh_metadata.get_components_bitmask(parts), json.dumps(config_dict or {}), Summary()
    for kind, part in parts.items():
        found.value.add(
            tag=mesh_metadata.get_instance_name(tag, kind),
            tensor=make_tensor_proto(part.astype(np.float32)),
            metadata=mesh_metadata.create_summary_metadata(tag, None, kind, present, part.shape, json_config=config),
        )
    return found
