"""What quantized layers share: state that is neither parameter nor buffer, and the grid of their output."""

from __future__ import annotations

from typing import Any, Self

import rushlight as rl
from rushlight import Tensor, nn


class Stored(nn.Module):
    """A module whose `state_dict` has further entries."""

    def _entries(self) -> dict[str, Any]:
        return {}

    def _get_name(self) -> str:
        return f"Quantized{type(self).__name__}"

    def _restore(self, entries: dict[str, Any]) -> None:
        vars(self).update(entries)

    def _save_to_state_dict(self, destination: dict[str, Any], prefix: str, keep_vars: bool) -> None:
        super()._save_to_state_dict(destination, prefix, keep_vars)
        destination.update({prefix + name: value for name, value in self._entries().items()})

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *args: Any) -> None:
        metadata, _, missing, _, errors = args
        if (version := metadata.get("version") or 0) > self._version:
            errors.append(f"{prefix or 'The layer'} has format version {version}. Upgrade rushlight to read it.")
            return
        own, others = self._entries(), dict(state_dict)
        saved = {name: others.pop(prefix + name) for name in own if prefix + name in others}
        missing += [prefix + name for name in own if name not in saved]
        misfits = [name for name in saved if _shapes(saved[name]) != _shapes(own[name])]
        errors += [
            f"size mismatch for {prefix}{name}: the checkpoint has shapes {_shapes(saved[name])}, "
            f"and the model {_shapes(own[name])}."
            for name in misfits
        ]
        if not misfits:
            self._restore(own | saved)
        super()._load_from_state_dict(others, prefix, *args)


def _shapes(value: Any) -> list[tuple[int, ...]]:
    """Those of the weights in an entry. Whether there are biases is the checkpoint's to say."""
    value = getattr(value, "fields", value)
    if isinstance(value, tuple | list):
        return [shape for each in value for shape in _shapes(each)]
    return [tuple(value.shape)] if isinstance(value, Tensor) and value.ndim > 1 else []


class Requantizing(Stored):
    """A layer whose output is quantized with its `scale` and `zero_point`."""

    scale, zero_point = 1.0, 0
    _has_relu = False

    def _entries(self) -> dict[str, Any]:
        return {"scale": rl.tensor(self.scale), "zero_point": rl.tensor(self.zero_point)}

    def _restore(self, entries: dict[str, Any]) -> None:
        self.scale, self.zero_point = float(entries["scale"]), int(entries["zero_point"])

    def _observed(self, mod: nn.Module) -> Self:
        """Take the grid from the observer of the float layer."""
        if not hasattr(mod, "activation_post_process"):
            raise AssertionError(f"convert: this {mod._get_name()} has no observer. Call `prepare`, and run it first.")
        scale, zero_point = mod.activation_post_process.calculate_qparams()
        self.scale, self.zero_point = float(scale), int(zero_point)
        return self

    def _checked(self, input: Tensor) -> Tensor:
        if not input.is_quantized:
            raise NotImplementedError(f"{self._get_name()}: the input is {input.dtype}. Put a QuantStub before it.")
        return input

    def _output(self, result: Tensor, dtype: rl.dtype) -> Tensor:
        return rl.quantize_per_tensor(result.relu_() if self._has_relu else result, self.scale, self.zero_point, dtype)


def float_layer(mod: nn.Module) -> nn.Module:
    """The layer with the weight, of one that may be fused or prepared for training."""
    return mod[0] if isinstance(mod, nn.Sequential) else mod._folded() if hasattr(mod, "_folded") else mod


def copied(bias: Tensor | None) -> Tensor | None:
    return None if bias is None else bias.detach().float().clone()


def quantized_weight(mod: nn.Module, weight: Tensor) -> tuple[Tensor, rl.dtype]:
    """`weight` on the grid that the observer of `mod` proposes, and that observer's dtype."""
    if getattr(mod, "qconfig", None) is None:
        raise AssertionError(f"from_float: this {mod._get_name()} has no qconfig. Use `quantize_dynamic`, or set one.")
    observer = mod.weight_fake_quant if hasattr(mod, "weight_fake_quant") else mod.qconfig.weight()
    weight = weight.detach().float()
    if observer.dtype is rl.float16:
        return weight, rl.float16
    observer(weight)
    scale, zero_point = observer.calculate_qparams()
    if observer.qscheme in (rl.per_tensor_affine, rl.per_tensor_symmetric):
        return rl.quantize_per_tensor(weight, float(scale), int(zero_point), observer.dtype), observer.dtype
    return rl.quantize_per_channel(weight, scale, zero_point, observer.ch_axis, observer.dtype), observer.dtype
