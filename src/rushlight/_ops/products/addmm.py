"""`beta * input + alpha * product`, for each kind of product. A term scaled by 0 lets not even a NaN through."""

from __future__ import annotations

from collections.abc import Callable

from rushlight._base.dtypes import bool_
from rushlight._core.arguments import check_same_dtype, fitted_number
from rushlight._core.promotion import as_number, broadcasts_to, promote_types
from rushlight._core.tensor import Tensor
from rushlight._core.types import Number
from rushlight._dispatch.out_forms import in_place_form
from rushlight._dispatch.public import method, public
from rushlight._ops.base.conversion import cast
from rushlight._ops.products.matmul import linear, outer, strict_product


def _scaled(term: Tensor, scale: Number) -> Tensor:
    if scale == 0:
        # It stays in the graph, so that its gradient is zero and not None.
        return term.where(term.new_zeros((), dtype=bool_), term.new_zeros(()))
    return term if scale == 1 else term * scale


def _scaled_sum(op: str, input: Tensor, product: Tensor, beta: Number, alpha: Number) -> Tensor:
    if not broadcasts_to(input._shape, product._shape):
        raise RuntimeError(
            f"{op}: input of shape {tuple(input.shape)} must broadcast to the product's shape {tuple(product.shape)}."
        )
    beta, alpha = fitted_number(op, beta, product.dtype), fitted_number(op, alpha, product.dtype)
    # PyTorch's `addr` alone multiplies by a zero `alpha`.
    return (product * alpha if op == "addr" and alpha == 0 else _scaled(product, alpha)) + _scaled(input, beta)


def _add_product(
    op: str, multiply: Callable[[Tensor, Tensor], Tensor], operands: tuple[Tensor, ...], beta: Number, alpha: Number
) -> Tensor:
    check_same_dtype(op, *operands)
    kind = operands[0]._kind
    # Half types are rounded once, at the end.
    input, left, right = [cast(each, kind.wide.dtype) for each in operands]
    return cast(_scaled_sum(op, input, multiply(left, right), beta, alpha), kind.dtype)


@public(method=True, inplace=True, out=True, autocast="low")
def addmm(input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: Number = 1, alpha: Number = 1) -> Tensor:
    """Return `beta * input + alpha * (mat1 @ mat2)`, for two matrices."""
    left, right = mat1._shape, mat2._shape
    is_layer = len(left) == 2 and (left[1], *input._shape) == right and len(right) == 2
    if is_layer and beta == 1 and alpha == 1 and input._kind is mat1._kind is mat2._kind:
        return linear(mat1, mat2.t(), input)
    return _add_product("addmm", lambda a, b: strict_product("addmm", a, b, (2, 2)), (input, mat1, mat2), beta, alpha)


@public(method=True, inplace=True, out=True, autocast="low on gpu")
def addmv(input: Tensor, mat: Tensor, vec: Tensor, *, beta: Number = 1, alpha: Number = 1) -> Tensor:
    """Return `beta * input + alpha * (mat @ vec)`, for a matrix and a vector."""
    is_layer = mat._ndim == 2 and (*input._shape, *vec._shape) == mat._shape and vec.ndim == 1
    if is_layer and beta == 1 and alpha == 1 and input._kind is mat._kind is vec._kind:
        return linear(vec, mat, input)
    return _add_product("addmv", lambda a, b: strict_product("addmv", a, b, (2, 1)), (input, mat, vec), beta, alpha)


@public(method=True, inplace=True, out=True, autocast="low")
def baddbmm(input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Number = 1, alpha: Number = 1) -> Tensor:
    """Return `beta * input + alpha * (batch1 @ batch2)`, for two stacks of matrices."""
    operands = input, batch1, batch2
    return _add_product("baddbmm", lambda a, b: strict_product("baddbmm", a, b, (3, 3)), operands, beta, alpha)


def _summed_products(batch1: Tensor, batch2: Tensor) -> Tensor:
    if batch1.ndim != 3 or batch2.ndim != 3 or batch1.shape[::2] != batch2.shape[:2]:
        raise RuntimeError(
            "addbmm: needs stacks of shapes (b, n, k) and (b, k, m), but got "
            f"{tuple(batch1.shape)} and {tuple(batch2.shape)}."
        )
    return strict_product("addbmm", batch1.transpose(0, 1).flatten(1), batch2.flatten(0, 1), (2, 2))


@public(method=True, out=True, autocast="low")
def addbmm(input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Number = 1, alpha: Number = 1) -> Tensor:
    """Return `beta * input + alpha * (batch1 @ batch2).sum(0)`, for two stacks of matrices."""
    return _add_product("addbmm", _summed_products, (input, batch1, batch2), beta, alpha)


@method
def addbmm_(self: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Number = 1, alpha: Number = 1) -> Tensor:
    """Store `self.addbmm(batch1, batch2)` in `self`. Alone among the products, it grows a `self` that broadcasts."""
    if self._shape == (*batch1.shape[1:2], *batch2.shape[2:]):
        return in_place_form("addbmm_", addbmm)(self, batch1, batch2, beta=beta, alpha=alpha)
    result = addbmm(self, batch1, batch2, beta=beta, alpha=alpha)
    return self.resize_(result.shape).copy_(result)


@public(method=True, inplace=True, out="cast", autocast="low on gpu")
def addr(input: Tensor, vec1: Tensor, vec2: Tensor, *, beta: Number = 1, alpha: Number = 1) -> Tensor:
    """Return `beta * input + alpha * outer(vec1, vec2)`. Unlike the other products, it promotes dtypes."""
    dtype = promote_types(input.dtype, promote_types(vec1.dtype, vec2.dtype))
    is_whole = not dtype.is_floating_point and not dtype.is_complex
    for scale in (beta, alpha):
        number = as_number("addr", scale.item() if isinstance(scale, Tensor) else scale)
        if (type(number) is bool and dtype is not bool_) or (type(number) is float and is_whole):
            raise RuntimeError(f"addr: cannot scale tensors of {dtype} by {number!r}. Pass a number of their kind.")
    return _add_product("addr", outer, tuple([cast(each, dtype) for each in (input, vec1, vec2)]), beta, alpha)
