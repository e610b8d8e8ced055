"""The writers of a folder of logs."""

from __future__ import annotations

import math
import os
import socket
import time
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
from tensorboard.compat import tf
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.plugins.projector.projector_config_pb2 import ProjectorConfig
from tensorboard.summary.writer.event_file_writer import EventFileWriter

from rushlight.utils.tensorboard import summary
from rushlight.utils.tensorboard._graph import graph

__all__ = ["FileWriter", "SummaryWriter"]

Step = int | None
Time = float | None


class FileWriter:
    """Appends events to one file, from a thread of its own."""

    def __init__(self, log_dir: Any, max_queue: int = 10, flush_secs: float = 120, filename_suffix: str = "") -> None:
        self.event_writer = EventFileWriter(str(log_dir), max_queue, flush_secs, filename_suffix)
        self.get_logdir: Callable[[], str] = self.event_writer.get_logdir
        self.flush: Callable[[], None] = self.event_writer.flush
        self.close: Callable[[], None] = self.event_writer.close

    def add_event(self, event: Event, step: Step = None, walltime: Time = None) -> None:
        event.wall_time = time.time() if walltime is None else walltime
        if step is not None:
            event.step = int(step)
        self.event_writer.add_event(event)

    def add_summary(self, summary: Any, global_step: Step = None, walltime: Time = None) -> None:
        self.add_event(Event(summary=summary), global_step, walltime)


# fmt: off
class SummaryWriter:
    """Writes what TensorBoard shows. Each method takes tensors, arrays or numbers.

    Args:
        log_dir: By default a new folder in `runs`, named by the time, the host and `comment`.
        purge_step: Hide what an earlier run logged from this step on.
        max_queue: How many events may wait to be written.
        flush_secs: How often the file is brought up to date.
    """

    def __init__(self, log_dir: Any = None, comment: str = "", purge_step: Step = None, max_queue: int = 10,
                 flush_secs: float = 120, filename_suffix: str = "") -> None:
        name = f"{time.strftime('%b%d_%H-%M-%S')}_{socket.gethostname()}{comment}"
        self.log_dir = log_dir or os.path.join("runs", name)
        self.max_queue, self.flush_secs, self.filename_suffix = max_queue, flush_secs, filename_suffix
        self.all_writers: dict[str, FileWriter] = {}
        self._projector = ProjectorConfig()
        self._get_file_writer()
        if purge_step is not None:
            self.file_writer.add_event(Event(file_version="brain.Event:2"), purge_step)
            self.file_writer.add_event(Event(session_log=SessionLog(status=SessionLog.START)), purge_step)

    def _get_file_writer(self, run: str = "") -> FileWriter:
        if run not in self.all_writers:
            folder = os.path.join(self.log_dir, run) if run else self.log_dir
            self.all_writers[run] = FileWriter(folder, self.max_queue, self.flush_secs, self.filename_suffix)
        return self.all_writers[run]

    @property
    def file_writer(self) -> FileWriter:
        return self._get_file_writer()

    def get_logdir(self) -> Any:
        return self.log_dir

    def add_scalar(self, tag: str, scalar_value: Any, global_step: Step = None, walltime: Time = None,
                   new_style: bool = False, double_precision: bool = False) -> None:
        entry = summary.scalar(tag, scalar_value, None, new_style, double_precision)
        self.file_writer.add_summary(entry, global_step, walltime)

    def add_scalars(self, main_tag: str, tag_scalar_dict: Mapping[str, Any], global_step: Step = None,
                    walltime: Time = None) -> None:
        """Each goes to a run of its own, so that they share a chart."""
        for tag, value in tag_scalar_dict.items():
            writer = self._get_file_writer(f"{main_tag.replace('/', '_')}_{tag}")
            writer.add_summary(summary.scalar(main_tag, value), global_step, walltime)

    def add_hparams(self, hparam_dict: Any, metric_dict: Any, hparam_domain_discrete: Any = None,
                    run_name: str | None = None, global_step: Step = None) -> None:
        entries = summary.hparams(hparam_dict, metric_dict, hparam_domain_discrete)
        with SummaryWriter(os.path.join(self.log_dir, run_name or str(time.time()))) as run:
            for entry in (*entries, *(summary.scalar(*each) for each in metric_dict.items())):
                run.file_writer.add_summary(entry, global_step)

    def add_tensor(self, tag: str, tensor: Any, global_step: Step = None, walltime: Time = None) -> None:
        self.file_writer.add_summary(summary.tensor_proto(tag, tensor), global_step, walltime)

    def add_text(self, tag: str, text_string: str, global_step: Step = None, walltime: Time = None) -> None:
        self.file_writer.add_summary(summary.text(tag, text_string), global_step, walltime)

    def add_histogram(self, tag: str, values: Any, global_step: Step = None, bins: Any = "tensorflow",
                      walltime: Time = None, max_bins: int | None = None) -> None:
        self.file_writer.add_summary(summary.histogram(tag, values, bins, max_bins), global_step, walltime)

    def add_histogram_raw(self, tag: str, min: float, max: float, num: float, sum: float, sum_squares: float,
                          bucket_limits: Any, bucket_counts: Any, global_step: Step = None,
                          walltime: Time = None) -> None:
        entry = summary.histogram_raw(tag, min, max, num, sum, sum_squares, bucket_limits, bucket_counts)
        self.file_writer.add_summary(entry, global_step, walltime)

    def add_image(self, tag: str, img_tensor: Any, global_step: Step = None, walltime: Time = None,
                  dataformats: str = "CHW") -> None:
        """Pixels are uint8, or else between 0 and 1."""
        self.file_writer.add_summary(summary.image(tag, img_tensor, 1, dataformats), global_step, walltime)

    def add_images(self, tag: str, img_tensor: Any, global_step: Step = None, walltime: Time = None,
                   dataformats: str = "NCHW") -> None:
        self.add_image(tag, img_tensor, global_step, walltime, dataformats)

    def add_image_with_boxes(self, tag: str, img_tensor: Any, box_tensor: Any, global_step: Step = None,
                             walltime: Time = None, rescale: float = 1, dataformats: str = "CHW",
                             labels: Any = None) -> None:
        labels = [labels] if isinstance(labels, str) else labels
        entry = summary.image_boxes(tag, img_tensor, box_tensor, rescale, dataformats, labels)
        self.file_writer.add_summary(entry, global_step, walltime)

    def add_figure(self, tag: str, figure: Any, global_step: Step = None, close: bool = True,
                   walltime: Time = None) -> None:
        """Log one of matplotlib's figures, or a list of them."""
        from matplotlib import pyplot
        from matplotlib.backends.backend_agg import FigureCanvasAgg

        pictures = []
        for each in figure if isinstance(figure, list) else [figure]:
            (canvas := FigureCanvasAgg(each)).draw()
            pictures.append(np.asarray(canvas.buffer_rgba())[..., :3])
            if close:
                pyplot.close(each)
        self.add_image(tag, np.stack(pictures), global_step, walltime, "NHWC")

    def add_video(self, tag: str, vid_tensor: Any, global_step: Step = None, fps: float = 4,
                  walltime: Time = None) -> None:
        """Log clips of shape `(N, T, C, H, W)`."""
        self.file_writer.add_summary(summary.video(tag, vid_tensor, fps), global_step, walltime)

    def add_audio(self, tag: str, snd_tensor: Any, global_step: Step = None, sample_rate: int = 44100,
                  walltime: Time = None) -> None:
        self.file_writer.add_summary(summary.audio(tag, snd_tensor, sample_rate), global_step, walltime)

    def add_pr_curve(self, tag: str, labels: Any, predictions: Any, global_step: Step = None, num_thresholds: int = 127,
                     weights: Any = None, walltime: Time = None) -> None:
        entry = summary.pr_curve(tag, labels, predictions, num_thresholds, weights)
        self.file_writer.add_summary(entry, global_step, walltime)

    def add_mesh(self, tag: str, vertices: Any, colors: Any = None, faces: Any = None, config_dict: Any = None,
                 global_step: Step = None, walltime: Time = None) -> None:
        self.file_writer.add_summary(summary.mesh(tag, vertices, colors, faces, config_dict), global_step, walltime)

    def add_custom_scalars(self, layout: Any) -> None:
        """Arrange charts, given as `{category: {title: ("Multiline" or "Margin", tags)}}`."""
        self.file_writer.add_summary(summary.custom_scalars(layout))

    def add_graph(self, model: Any, input_to_model: Any = None, verbose: bool = False,
                  use_strict_trace: bool = True) -> None:
        """Log the ops of one call. Any outputs are accepted, whatever `use_strict_trace` is."""
        found = graph(model, input_to_model)
        if verbose:
            print(found)
        self.file_writer.add_event(Event(graph_def=found.SerializeToString()))

    def add_embedding(self, mat: Any, metadata: Any = None, label_img: Any = None, global_step: Step = None,
                      tag: str = "default", metadata_header: Any = None) -> None:
        """Log a point for each row of `mat`, perhaps with a label and a picture."""
        points, step = summary.make_np(mat), f"{int(global_step or 0):05}"
        if points.ndim != 2 or any(each is not None and len(each) != len(points) for each in (metadata, label_img)):
            raise AssertionError(f"add_embedding: needs a matrix, not {points.shape}, and a label for each row.")
        folder = f"{step}/{tag.replace('%', '%25').replace('/', '%2f').replace(chr(92), '%5c')}"
        tf.io.gfile.makedirs(os.path.join(self.log_dir, folder))
        entry = self._projector.embeddings.add(tensor_name=f"{tag}:{step}", tensor_path=f"{folder}/tensors.tsv")
        self._write(entry.tensor_path, _table(points))
        if metadata is not None:
            entry.metadata_path = f"{folder}/metadata.tsv"
            rows = [metadata_header, *metadata] if metadata_header else [[each] for each in metadata]
            self._write(entry.metadata_path, _table(rows))
        if label_img is not None:
            side, (height, width) = math.ceil(math.sqrt(len(points))), label_img.shape[2:]
            entry.sprite.image_path = f"{folder}/sprite.png"
            entry.sprite.single_image_dim.extend([width, height])
            square = summary.picture(label_img, "NCHW", side).crop((0, 0, side * width, side * height))
            self._write(entry.sprite.image_path, summary.encoded(square))
        self._write("projector_config.pbtxt", str(self._projector).encode())

    def _write(self, name: str, content: bytes) -> None:
        with tf.io.gfile.GFile(os.path.join(self.log_dir, name), "wb") as file:
            file.write(content)

    def flush(self) -> None:
        for writer in self.all_writers.values():
            writer.flush()

    def close(self) -> None:
        """Write what waits. A later entry begins a new file."""
        while self.all_writers:
            self.all_writers.popitem()[1].close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
# fmt: on


def _table(rows: Any) -> bytes:
    """Tabs and line breaks in a label would shift all later ones, so they become spaces."""
    return "".join("\t".join(" ".join(str(cell).split()) for cell in row) + "\n" for row in rows).encode()
