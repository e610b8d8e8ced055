import io
import struct

import PIL.Image
import torch
from tensorboard.compat.proto.event_pb2 import Event
from torch.utils.tensorboard import SummaryWriter


def logged(folder):
    """The step and the value under each tag. A record is a length, a checksum, an event and another checksum."""
    (file,) = folder.glob("events.*")
    records, found = io.BytesIO(file.read_bytes()), {}
    while header := records.read(12):
        event = Event.FromString(records.read(struct.unpack("<QI", header)[0] + 4)[:-4])
        found |= {value.tag: (event.step, value) for value in event.summary.value}
    return found


def test_tensors_are_logged_as_scalars_histograms_and_images(tmp_path):
    weight = torch.arange(4.0, requires_grad=True)
    with SummaryWriter(log_dir=str(tmp_path)) as writer:
        writer.add_scalar("loss", weight.sum(), 7)
        writer.add_histogram("weight", weight, 7)
        writer.add_image("red", torch.tensor([1.0, 0.0, 0.0]).view(3, 1, 1).expand(3, 2, 5), 7)
    found = logged(tmp_path)
    assert (found["loss"][0], found["loss"][1].simple_value) == (7, 6)
    assert (found["weight"][1].histo.num, found["weight"][1].histo.sum_squares) == (4, 14)
    image = PIL.Image.open(io.BytesIO(found["red"][1].image.encoded_image_string))
    assert image.size == (5, 2) and image.getpixel((0, 0)) == (255, 0, 0)
