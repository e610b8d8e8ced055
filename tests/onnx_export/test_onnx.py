"""`torch.onnx.export`, judged by running ONNX Runtime."""

import copy
import io
import re
import warnings

import export_cases
import op_cases
import pytest
from export_cases import module_of
from layer_cases import LAYERS, Layers

import rushlight as rl
from rushlight import nn
from rushlight.jit import TracerWarning
from rushlight.testing import assert_close
from rushlight.utils._pytree import tree_leaves

onnx, onnxruntime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
AUTO = rl.export.Dim.AUTO
OPTIONS = onnxruntime.SessionOptions()
OPTIONS.intra_op_num_threads, OPTIONS.log_severity_level = 1, 4


def served(source):
    model = source.model_proto if hasattr(source, "model_proto") else onnx.load(source)
    onnx.checker.check_model(model, full_check=True)
    session = onnxruntime.InferenceSession(model.SerializeToString(), OPTIONS)
    names = [each.name for each in session.get_inputs()]
    return lambda *inputs: [*map(rl.as_tensor, session.run(None, dict(zip(names, (x.numpy() for x in inputs)))))]


def assert_same(results, expected, label=""):
    expected = [rl.as_tensor(each) for each in tree_leaves(expected) if each is not None]
    assert_close(results, expected, rtol=1e-3, atol=2e-4, equal_nan=True, msg=lambda text: f"{label}: {text}")


@pytest.mark.parametrize("opset", [11, 17, 23])
@pytest.mark.parametrize("function", export_cases.FUNCTIONS)
def test_a_file_gives_the_models_results_at_other_sizes(function, opset):
    inputs = export_cases.inputs(rl)
    shapes = [{0: "batch", 1: "length"}]
    run = served(rl.onnx.export(module_of(rl, function), inputs[:1], dynamic_shapes=shapes, opset_version=opset))
    for x in inputs:
        assert_same(run(x), function(rl, x))


# ONNX has no operator for these, or only for some of their arguments.
UNTRANSLATED_LAYERS = r"Fractional|EmbeddingBag|max_norm|AdaptiveLogSoftmax|proj_size"


@pytest.mark.parametrize("source", [each for each in LAYERS if not re.search(UNTRANSLATED_LAYERS, each)])
def test_layers_with_another_batch(source):
    rl.manual_seed(0)
    layer = eval(source, {}, Layers(rl)).eval()
    dim = int(bool(re.match("RNN|LSTM|Multihead|TransformerDecoder", source)) and not re.search("first|Cell", source))
    inputs = [rl.rand(shape) for shape in LAYERS[source]]
    dim = min(dim, inputs[0].ndim - 2)
    layer(*inputs)
    run = served(rl.onnx.export(layer, tuple(inputs), dynamic_shapes=[{dim: AUTO} if dim >= 0 else None] * len(inputs)))
    for count in (1, 7):
        others = [rl.rand(*x.shape[:dim], count, *x.shape[dim + 1 :]) if dim >= 0 else x for x in inputs]
        assert_same(run(*others), layer(*others))


# ONNX Runtime has no kernel for these rows, or treats their NaN or their empty tensor otherwise.
BEYOND_THE_RUNTIME = (
    "topk(T(3),0", "T(2,0,2)", "conv_transpose2d(T(1,2,3,2)", "max_pool2d(T(1,2,6)", "avg_pool3d(T(1,2,3,4,5),3",
)  # fmt: skip
# The share of each family's rows that has a translation.
TRANSLATED = {
    "activations": 0.95, "contractions": 0.9, "convolution": 0.8, "core": 0.8, "elementwise": 0.55, "losses": 0.75,
    "normalization": 0.9, "pooling": 0.7, "products": 0.9, "reductions": 0.65, "resampling": 0.6, "selection": 0.4,
    "sequences": 0.9, "shapes": 0.75,
}  # fmt: skip


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("family", TRANSLATED)
def test_each_op_is_translated_or_named(family):
    cases = [case for case in op_cases.families()[family] if "float32" in case.dtypes]
    cases, refused = [case for case in cases if not any(text in str(case) for text in BEYOND_THE_RUNTIME)], []
    for case in cases:
        model = module_of(rl, lambda lib, x, case=case: case.run(lib, [each.clone() for each in x]))
        inputs, larger = tuple(map(rl.tensor, case.arrays("float32"))), copy.deepcopy(case)
        first = next((x.shape[0] for x in inputs if x.ndim and x.shape[0] > 1), None)
        if "empty" in str(case) or not all(
            map(rl.allclose, *[[rl.as_tensor(y).nan_to_num() for y in model(inputs)] for _ in "ab"])
        ):
            continue
        try:
            with warnings.catch_warnings(record=True) as assumptions:
                warnings.simplefilter("always", TracerWarning)
                shapes = [[[AUTO if size == first else None for size in x.shape] for x in inputs]]
                program = rl.onnx.export(model, (inputs,), dynamic_shapes=shapes)
        except RuntimeError as error:
            assert re.search("has no translation|complex|a size that varies|Cannot record", str(error)), case
            refused.append(case)
            continue
        try:
            run = served(program)
        except onnxruntime.capi.onnxruntime_pybind11_state.NotImplemented:
            refused.append(case)
            continue
        assert_same(run(*inputs), model(inputs), case)
        for spec in larger.specs:
            spec.shape = tuple(size + 2 if size == first else size for size in spec.shape)
        try:
            expected = model(inputs := tuple(map(rl.tensor, larger.arrays("float32", 1))))
        except Exception:
            continue  # The row's other arguments are for its own sizes.
        if not assumptions:
            assert_same(run(*inputs), expected, larger)
    assert len(refused) <= len(cases) * (1 - TRANSLATED[family]), refused


def test_the_older_call_exports_in_evaluation_with_the_names_given():
    model, file = nn.Sequential(nn.Linear(3, 2), nn.Dropout(), nn.BatchNorm1d(2)), io.BytesIO()
    axes = {"in put": [0], "logits": {0: "rows"}}
    options = {"input_names": ["in put"], "output_names": ["logits"], "dynamic_axes": axes, "dynamo": False}
    assert rl.onnx.export(model, rl.ones(2, 3), file, **options) is None and model.training
    graph = onnx.load_from_string(file.getvalue()).graph
    shapes = {
        each.name: [d.dim_param or d.dim_value for d in each.type.tensor_type.shape.dim]
        for each in (*graph.input, *graph.output)
    }
    assert shapes == {"in put": ["in put_dynamic_axes_1", 3], "logits": ["rows", 2]}
    assert_same(served(io.BytesIO(file.getvalue()))(x := rl.randn(5, 3)), model.eval()(x))


def test_weights_go_beside_the_file_unless_asked(tmp_path):
    model, x = nn.Linear(40, 40).eval(), rl.ones(1, 40)
    for _ in range(2):
        program = rl.onnx.export(model, (x,), tmp_path / "split.onnx", verify=True)
    assert (tmp_path / "split.onnx.data").stat().st_size == 40 * 40 * 4
    program.save(tmp_path / "whole.onnx")
    (tmp_path / "split.onnx.data").unlink()
    assert_same(served(tmp_path / "whole.onnx")(x), model(x))
    bare = rl.onnx.export(model, (x,), export_params=False)
    assert_same(served(bare)(x, model.weight.detach(), model.bias.detach()), model(x))


def test_an_exported_program_can_be_given():
    program, x = export_cases.exported(rl, export_cases.loops), export_cases.inputs(rl)[1]
    assert_same(list(rl.onnx.export(program)(x)), export_cases.loops(rl, x))


def test_an_op_without_a_translation_is_named():
    with pytest.raises(rl.onnx.OnnxExporterError, match=r"aten.lgamma.default has no translation.*test_onnx.py"):
        rl.onnx.export(module_of(rl, lambda lib, x: x.lgamma()), (rl.ones(2),))
    with pytest.raises(rl.onnx.OnnxExporterError, match="GridSample, which opset 13 lacks"):
        rl.onnx.export(
            module_of(rl, lambda lib, x: nn.functional.grid_sample(x, x)), (rl.ones(1, 2, 2, 2),), opset_version=13
        )


def test_what_onnx_cannot_check_is_never_assumed_silently():
    by_data, by_size = (
        module_of(rl, f) for f in (lambda _, x: x if x.sum() > 0 else -x, lambda _, x: x * int(x.shape[0]))
    )
    with pytest.raises(RuntimeError, match="data-dependent"):
        rl.onnx.export(by_data, (rl.ones(2),))
    with pytest.warns(TracerWarning, match="keeps those of the example"):
        rl.onnx.export(by_data, (rl.ones(2),), io.BytesIO(), dynamo=False)
    with pytest.warns(TracerWarning, match="s0 == 2"):
        program = rl.onnx.export(by_size, (rl.ones(2),), dynamic_shapes=[{0: "batch"}])
    assert program.model_proto.graph.input[0].type.tensor_type.shape.dim[0].dim_value == 2
