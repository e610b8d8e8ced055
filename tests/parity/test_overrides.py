import numpy as np
import pytest
import torch

import rushlight as rl

NAMES = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift eq ne lt le gt ge"
OPERATORS = [f"__{form}{name}__" for name in NAMES.split() for form in ("", "r", "i")]


class Spy:
    @classmethod
    def __torch_function__(cls, func, types, args=(), kwargs=None):
        return func.__name__


@pytest.mark.parametrize("operator", [name for name in OPERATORS if hasattr(torch.Tensor, name)])
def test_an_operator_is_shown_as_the_same_method(operator):
    assert getattr(rl.ones(2), operator)(Spy()) == getattr(torch.ones(2), operator)(Spy())


@pytest.mark.parametrize("library", [torch, rl])
def test_operators_of_a_subclass_still_take_what_the_methods_refuse(library):
    class Marked(library.Tensor):
        pass

    marked = library.ones(2).as_subclass(Marked)
    assert (marked == "text") is False
    assert (marked * np.full(2, 3.0, np.float32)).tolist() == [3, 3]
    assert type(2 / marked) is Marked and (2 / marked - 1).tolist() == [1, 1]


@pytest.mark.parametrize("lib", [rl, torch], ids=lambda lib: lib.__name__)
def test_functional_offers_the_helpers_too(lib):
    for name in ("handle_torch_function", "has_torch_function", "has_torch_function_unary"):
        assert getattr(lib.nn.functional, name) is getattr(lib.overrides, name)
