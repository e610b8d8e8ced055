"""Submodules of `distributed` that libraries import as soon as it is available, whether or not they use them.

This folder is on the search path of that package, so `fsdp` here is imported as `rushlight.distributed.fsdp`.
"""
