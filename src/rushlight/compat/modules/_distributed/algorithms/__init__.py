"""Additions to `DistributedDataParallel`."""
