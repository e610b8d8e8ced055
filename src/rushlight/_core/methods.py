"""The base class of `Tensor` that receives its methods.

Ops need `Tensor`, and `Tensor`'s methods are ops. `@public` and `@method` tie that knot here as the ops are defined,
and `scripts/write_stubs.py` lists the result in `methods.pyi` for editors and type checkers.
"""


class TensorMethods:
    __slots__ = ()
