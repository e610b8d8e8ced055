"""Pruning: a weight becomes `<name>_orig * <name>_mask`, recomputed before each call of its module.

`amount` is a count if it is an int, and a share of what is still unpruned if it is a float.
"""

from __future__ import annotations

import numbers
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight.nn.modules.module import Module


def _checked_amount(amount: float) -> float:
    if not isinstance(amount, numbers.Real):
        raise TypeError(f"prune: amount must be an int or a float, not {amount!r}.")
    if amount < 0 or (amount > 1 and not isinstance(amount, numbers.Integral)):
        raise ValueError(f"prune: amount={amount} must be a count, or a share from 0 to 1.")
    return amount


def _count(amount: float, available: int) -> int:
    count = int(amount) if isinstance(amount, numbers.Integral) else round(amount * available)
    if count > available:
        raise ValueError(f"prune: amount={count} is more than the {available} that can be pruned.")
    return count


def _hook_key(module: Module, name: str) -> int | None:
    hooks = module._forward_pre_hooks.items()
    return next((key for key, hook in hooks if isinstance(hook, BasePruningMethod) and hook._tensor_name == name), None)


def _scores_for(tensor: Tensor, scores: Tensor | None) -> Tensor:
    if scores is not None and scores.shape != tensor.shape:
        raise AssertionError(f"prune: got scores or a mask of shape {tuple(scores.shape)} for {tuple(tensor.shape)}.")
    return tensor if scores is None else scores


class BasePruningMethod(ABC):
    """A way to choose what to prune. `PRUNING_TYPE` is "unstructured", "structured" (slices) or "global"."""

    PRUNING_TYPE: str
    _tensor_name: str

    @abstractmethod
    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        """Return `default_mask` with more zeros, given the importance `t` of each element."""

    def apply_mask(self, module: Module) -> Tensor:
        """Return the pruned weight."""
        original = getattr(module, f"{self._tensor_name}_orig")
        return original * getattr(module, f"{self._tensor_name}_mask").to(original.dtype)

    def __call__(self, module: Module, inputs: Any) -> None:
        setattr(module, self._tensor_name, self.apply_mask(module))

    @classmethod
    def apply(
        cls, module: Module, name: str, *args: Any, importance_scores: Tensor | None = None, **kwargs: Any
    ) -> BasePruningMethod:
        """Prune `module.<name>` by `cls(*args, **kwargs)`, on top of any earlier pruning."""
        method = cls(*args, **kwargs)
        method._tensor_name = name
        weight, earlier = getattr(module, name), _hook_key(module, name)
        scores = _scores_for(weight, importance_scores).detach()
        if earlier is None:
            mask = method.compute_mask(scores, rl.ones_like(weight))
            module.register_parameter(f"{name}_orig", weight)
            del module._parameters[name]
        else:
            previous = module._forward_pre_hooks[earlier]
            method = PruningContainer(*(previous if isinstance(previous, PruningContainer) else [previous]), method)
            mask = method.compute_mask(scores, getattr(module, f"{name}_mask").clone())
            del module._forward_pre_hooks[earlier]
        module.register_buffer(f"{name}_mask", mask)
        module.register_forward_pre_hook(method)
        method(module, ())
        return method

    def prune(self, t: Tensor, default_mask: Tensor | None = None, importance_scores: Tensor | None = None) -> Tensor:
        """Return a pruned copy of `t`."""
        return t * self.compute_mask(
            _scores_for(t, importance_scores), rl.ones_like(t) if default_mask is None else default_mask
        )

    def remove(self, module: Module) -> None:
        """Write the zeros into the parameter, and drop the mask."""
        name, pruned = self._tensor_name, self.apply_mask(module).detach()
        parameter = module._parameters.pop(f"{name}_orig")
        parameter.data = pruned
        del module._buffers[f"{name}_mask"]
        setattr(module, name, parameter)


class PruningContainer(BasePruningMethod):
    """Successive prunings of one tensor. The latest chooses among what the earlier ones left."""

    def __init__(self, *args: BasePruningMethod) -> None:
        self._pruning_methods: tuple[BasePruningMethod, ...] = ()
        for method in args:
            self.add_pruning_method(method)

    def add_pruning_method(self, method: BasePruningMethod) -> None:
        """Append a step of pruning, which must be for the same tensor as the others."""
        if not isinstance(method, BasePruningMethod):
            raise TypeError(f"{type(method).__name__} is not a BasePruningMethod subclass.")
        if vars(self).setdefault("_tensor_name", method._tensor_name) != method._tensor_name:
            raise ValueError(f"This container prunes '{self._tensor_name}', not '{method._tensor_name}'.")
        self._pruning_methods += (method,)

    def __len__(self) -> int:
        return len(self._pruning_methods)

    def __iter__(self) -> Iterator[BasePruningMethod]:
        return iter(self._pruning_methods)

    def __getitem__(self, idx: int) -> BasePruningMethod:
        return self._pruning_methods[idx]

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        latest: Any = self[-1]
        mask = default_mask.to(t.dtype).clone()
        left: Any
        if latest.PRUNING_TYPE == "unstructured":
            left = mask == 1
        elif latest.PRUNING_TYPE == "structured":
            left = (*[slice(None)] * (latest.dim % t.dim()), _slices(mask, latest.dim).ne(0).any(1))
        elif latest.PRUNING_TYPE == "global":
            left = ...
        else:
            raise ValueError(f"Unrecognized PRUNING_TYPE {latest.PRUNING_TYPE!r}.")
        mask[left] = latest.compute_mask(t[left], mask[left]).to(mask.dtype)
        return mask


def _slices(tensor: Tensor, dim: int) -> Tensor:
    if tensor.dim() < 2:
        raise ValueError(f"Structured pruning needs two or more dimensions, but got shape {tuple(tensor.shape)}.")
    return tensor.movedim(dim, 0).flatten(1)


class Identity(BasePruningMethod):
    """Prunes nothing."""

    PRUNING_TYPE = "unstructured"

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        return default_mask


class _Unstructured(BasePruningMethod):
    PRUNING_TYPE = "unstructured"

    def __init__(self, amount: float) -> None:
        self.amount = _checked_amount(amount)

    @abstractmethod
    def _worth(self, t: Tensor) -> Tensor: ...

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        mask = default_mask.flatten().clone()
        if count := _count(self.amount, t.numel()):
            mask[self._worth(t).flatten().topk(count, largest=False).indices] = 0
        return mask.view(t.shape)


class RandomUnstructured(_Unstructured):
    """Prunes elements at random."""

    def _worth(self, t: Tensor) -> Tensor:
        return -rl.rand_like(t)


class L1Unstructured(_Unstructured):
    """Prunes the elements nearest to zero."""

    def _worth(self, t: Tensor) -> Tensor:
        return t.abs()


class _Structured(BasePruningMethod):
    PRUNING_TYPE = "structured"

    def __init__(self, amount: float, dim: int = -1) -> None:
        self.amount, self.dim = _checked_amount(amount), dim

    @abstractmethod
    def _worth(self, slices: Tensor) -> Tensor: ...

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        slices = _slices(t, self.dim)
        if not (count := _count(self.amount, len(slices))):
            return default_mask
        return default_mask.index_fill(self.dim, self._worth(slices).topk(count, largest=False).indices, 0)


class RandomStructured(_Structured):
    """Prunes slices along `dim` at random."""

    def _worth(self, slices: Tensor) -> Tensor:
        return rl.rand(len(slices)).to(slices.device)


class LnStructured(_Structured):
    """Prunes the slices along `dim` with the smallest `n`-norm."""

    def __init__(self, amount: float, n: Any, dim: int = -1) -> None:
        super().__init__(amount, dim)
        self.n = n

    def _worth(self, slices: Tensor) -> Tensor:
        return slices.norm(self.n, dim=1)


class CustomFromMask(BasePruningMethod):
    """Prunes where `mask` is zero."""

    PRUNING_TYPE = "global"

    def __init__(self, mask: Tensor) -> None:
        self.mask = mask

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        return default_mask * _scores_for(default_mask, self.mask).to(default_mask.dtype)


def identity(module: Module, name: str) -> Module:
    """Give `module.<name>` a mask of ones, as is needed to load a pruned model's state."""
    Identity.apply(module, name)
    return module


def random_unstructured(module: Module, name: str, amount: float) -> Module:
    """Prune elements of `module.<name>` at random."""
    RandomUnstructured.apply(module, name, amount)
    return module


def l1_unstructured(module: Module, name: str, amount: float, importance_scores: Tensor | None = None) -> Module:
    """Prune the elements of `module.<name>` that are, or whose scores are, nearest to zero."""
    L1Unstructured.apply(module, name, amount, importance_scores=importance_scores)
    return module


def random_structured(module: Module, name: str, amount: float, dim: int) -> Module:
    """Prune slices of `module.<name>` at random."""
    RandomStructured.apply(module, name, amount, dim)
    return module


def ln_structured(
    module: Module, name: str, amount: float, n: Any, dim: int, importance_scores: Tensor | None = None
) -> Module:
    """Prune the slices of `module.<name>` that have, or whose scores have, the smallest `n`-norm."""
    LnStructured.apply(module, name, amount, n, dim, importance_scores=importance_scores)
    return module


def custom_from_mask(module: Module, name: str, mask: Tensor) -> Module:
    """Prune `module.<name>` where `mask` is zero."""
    CustomFromMask.apply(module, name, mask)
    return module


def global_unstructured(
    parameters: Iterable[tuple[Module, str]],
    pruning_method: Callable[..., BasePruningMethod],
    importance_scores: dict[tuple[Module, str], Tensor] | None = None,
    **kwargs: Any,
) -> None:
    """Prune several tensors as if they were one vector, by `pruning_method(**kwargs)`."""
    method, targets = pruning_method(**kwargs), list(parameters)
    if method.PRUNING_TYPE != "unstructured":
        raise TypeError(f"global_unstructured: needs an unstructured method, not {type(method).__name__}.")
    method._tensor_name = "all"
    weights = [getattr(*target).detach() for target in targets]
    scores = [(importance_scores or {}).get(target, weight).flatten() for target, weight in zip(targets, weights)]
    masks = [
        getattr(module, f"{name}_mask", rl.ones_like(weight)).flatten()
        for (module, name), weight in zip(targets, weights)
    ]
    joint = PruningContainer(method).compute_mask(rl.cat(scores), rl.cat(masks))
    for (module, name), weight, mask in zip(targets, weights, joint.split([weight.numel() for weight in weights])):
        custom_from_mask(module, name, mask.view(weight.shape))


def remove(module: Module, name: str) -> Module:
    """Make the pruning of `module.<name>` permanent."""
    if (key := _hook_key(module, name)) is None:
        raise ValueError(f"Parameter '{name}' of {module._get_name()} has to be pruned before pruning can be removed.")
    module._forward_pre_hooks.pop(key).remove(module)
    return module


def is_pruned(module: Module) -> bool:
    """Return whether any tensor in the tree is pruned."""
    return any(
        isinstance(hook, BasePruningMethod) for layer in module.modules() for hook in layer._forward_pre_hooks.values()
    )
