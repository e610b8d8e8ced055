"""FlexAttention is absent. These names let libraries that offer it as an option be imported."""

from rushlight._base.absent import absent

AuxRequest, BlockMask, and_masks, create_block_mask, flex_attention, or_masks = absent(
    "nn.attention.flex_attention",
    "AuxRequest BlockMask and_masks create_block_mask flex_attention or_masks",
    "it needs PyTorch's compiler. Use scaled_dot_product_attention with a mask",
)
_DEFAULT_SPARSE_BLOCK_SIZE = 128
