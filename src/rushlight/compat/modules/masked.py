"""Tensors that carry a mask are absent. Libraries test for the class, and no tensor is one."""

from rushlight._base.absent import absent

MaskedTensor, as_masked_tensor, masked_tensor = absent(
    "masked", "MaskedTensor as_masked_tensor masked_tensor", "keep the mask beside the tensor, and use `where`"
)
