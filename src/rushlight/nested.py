"""There are no nested tensors. These names exist in order to say so."""

from rushlight._ops.objects.dense_only import refusal as _refusal

_NAMES = (
    "as_nested_tensor",
    "masked_select",
    "narrow",
    "nested_tensor",
    "nested_tensor_from_jagged",
    "to_padded_tensor",
)
globals().update({name: _refusal(f"nested.{name}", "nested") for name in _NAMES})
