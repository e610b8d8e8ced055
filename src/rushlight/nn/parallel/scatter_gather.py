"""A batch is never split over devices. These names let libraries that offer it as an option be imported."""

from rushlight._base.absent import absent

gather, scatter, scatter_kwargs = absent(
    "nn.parallel.scatter_gather", "gather scatter scatter_kwargs", "DataParallel runs on one device"
)
