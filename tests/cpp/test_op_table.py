"""Every row of the op table that traces to ops which C++ has gives Python's values and two orders of its gradients."""

import warnings

import pytest
from op_cases import families
from op_outcomes import LAYOUTS, TOLERANCES

import rushlight as rl

DTYPES = {"float16", "float32", "float64", "bool", "uint8", "int8", "int16", "int32", "int64"}
# What docs/cpp.md says is missing is refused in these words.
ABSENCES = (
    "ops that the C++ API lacks",
    "lacks the dtype",
    "whose dtype the C++ API lacks",
    "not in the C++ API",
    "no antialiasing",
    "calls bucketize(float, Tensor)",
    "polygamma: the C++ API cannot",
)
# So that a change which made everything absent could not pass.
LEAST_RUN = {
    "activations": 106, "contractions": 35, "convolution": 37, "core": 341, "elementwise": 293, "embedding": 14,
    "losses": 102, "normalization": 60, "pooling": 45, "products": 70, "reductions": 98, "resampling": 91,
    "selection": 150, "sequences": 48, "shapes": 133,
}  # fmt: skip


def gradients(results, leaves, seeds, create_graph=False):
    if not results:
        return [rl.zeros_like(each) for each in leaves]
    return rl.autograd.grad(results, leaves, seeds, True, create_graph, materialize_grads=True)


def prepared(case, dtype, layout, path):
    """The job for C++ and what it should give, or None for a row that a trace does not hold."""
    tensors = [LAYOUTS[layout](rl, array) for array in case.arrays(dtype)]
    has_gradient = "grad" not in case.skipped and dtype in ("float32", "float64")
    leaves = [each.requires_grad_() for spec, each in zip(case.specs, tensors) if spec.varies and has_gradient]
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            traced = rl.jit.trace(lambda *inputs: case.run(rl, inputs), tuple(tensors), check_trace=False)
            traced.save(path)
            rl.manual_seed(0)
            results = rl.jit.load(path)(*tensors)
    except (RuntimeError, TypeError, ValueError):
        return None
    if not all(map(rl.is_tensor, results)):
        return None
    tracked = [each for each in results if each.requires_grad]
    seeds = [rl.linspace(-1, 1.5, each.numel()).view(each.shape).to(each.dtype) for each in tracked]
    try:
        first = gradients(tracked, leaves, seeds)
        squares = [each.square().sum() for each in gradients(tracked, leaves, seeds, True) if each.requires_grad]
        second = gradients(squares, leaves, None)
    except RuntimeError:
        return None
    return (path, tensors, seeds), (results, first, second)


@pytest.mark.parametrize("family", LEAST_RUN)
def test_cpp_agrees_with_python(family, run_models, tmp_path):
    rows = []
    for case in families()[family]:
        for dtype, layout in [(case.dtypes[0], "transposed"), *[(each, "contiguous") for each in case.dtypes[1:]]]:
            if dtype in DTYPES and (found := prepared(case, dtype, layout, tmp_path / f"{len(rows)}.pt")):
                rows.append((f"{case} in {dtype}", TOLERANCES.get(dtype, 1e-6) * case.tolerance, *found))
    faults, count = [], 0
    for (name, tolerance, _, expected), found in zip(rows, run_models(*[row[2] for row in rows])):
        if isinstance(found, str):
            faults += [f"{name}: {found}"] * (not any(words in found for words in ABSENCES))
            continue
        count += 1
        try:
            for order, (ours, wanted) in enumerate(zip(found, expected)):
                rl.testing.assert_close(
                    ours, wanted, rtol=tolerance * 5**order, atol=tolerance * 5**order, equal_nan=True
                )
        except AssertionError as error:
            faults.append(f"{name}, order {order}: {error}")
    assert not faults, "\n".join(faults)
    assert count >= LEAST_RUN[family]
