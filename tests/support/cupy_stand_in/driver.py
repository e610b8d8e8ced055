"""The driver's context, and the work that it is given."""

import numpy as np

from . import runtime
from .foreign import at, exported


def enqueue(stream, work):
    assert stream == runtime.get_current_stream().ptr
    runtime.counts["launches"] += 1
    if not runtime.options.idle:
        runtime.catch_up()
        work()


@exported
def cuCtxGetCurrent(place):
    at(place, np.int64)[0] = runtime.current.context
