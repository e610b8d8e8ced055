"""Primitives: the few ops that touch arrays, and the families that supply their rules."""

from rushlight._dispatch.bilinear import Bilinear, conjugated
from rushlight._dispatch.fused import Fused, fusable, fusable_backward, pull_back
from rushlight._dispatch.mutation import Mutation, Update
from rushlight._dispatch.pointwise import Pointwise
from rushlight._dispatch.primitive import Primitive, along_dims, like_input, over_leading_dims, with_batch
from rushlight._dispatch.view import View

__all__ = [
    "Bilinear",
    "Fused",
    "Mutation",
    "Pointwise",
    "Primitive",
    "Update",
    "View",
    "along_dims",
    "conjugated",
    "fusable",
    "fusable_backward",
    "like_input",
    "over_leading_dims",
    "pull_back",
    "with_batch",
]
