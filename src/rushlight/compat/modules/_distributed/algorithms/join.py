"""Training on ranks that run out of batches at different times."""

from rushlight._base.absent import absent

Join = absent("distributed.algorithms.join", "Join", "give each rank as many batches, as DistributedSampler does")
