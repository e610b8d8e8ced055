"""`export.load` on files that are damaged, or made to do harm."""

import io
import json
import random
import zipfile

import export_cases
import pytest

import rushlight as rl

MODEL, WEIGHTS = "archive/models/model.json", "archive/data/weights/model_weights_config.json"


@pytest.fixture(scope="module")
def records():
    class Model(rl.nn.Linear):
        def forward(self, x):
            return export_cases.branches(rl, super().forward(x))

    program = rl.export.export(Model(4, 4), (rl.ones(3, 2, 4),), dynamic_shapes=[{0: rl.export.Dim("batch")}])
    rl.export.save(program, file := io.BytesIO(), extra_files={"notes.txt": "größe"})
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def packed(records, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as archive:
        for name, content in records.items():
            archive.writestr(name, content)
    return file


def test_extra_files_come_back(records):
    rl.export.load(packed(records), extra_files=(extra := {}))
    assert extra == {"notes.txt": "größe"}


def test_tied_weights_stay_tied(tmp_path):
    model = rl.nn.Sequential(rl.nn.Linear(2, 2), rl.nn.Linear(2, 2)).bfloat16()
    model[1].weight = model[0].weight
    rl.export.save(rl.export.export(model, (x := rl.ones(1, 2).bfloat16(),)), tmp_path / "tied.pt2")
    program = rl.export.load(tmp_path / "tied.pt2")
    assert program.state_dict["0.weight"] is program.state_dict["1.weight"]
    assert rl.equal(program.module()(x), model(x))


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        (b"torch.ops.aten.linear.default", b"os.system", "calls 'os.system'"),
        (b"torch.ops.aten.linear.default", b"torch.ops.aten.from_file.default", "unknown here"),
        (b'"parameter_name": "bias"', b'"parameter_name": "__class__.forward"', "cannot be the name"),
        (b'"guards_code": []', b'"guards_code": ["__import__(\'os\').getpid()"]', "cannot be checked"),
        (b'"major": 8', b'"major": 9', "version 9"),
        (b'"guards_code": []', b'"guards_code": ' + b"[" * 100_000, "damaged"),
    ],
    ids=range(6),
)
def test_a_hostile_graph_is_refused(records, old, new, complaint):
    assert old in records[MODEL]
    with pytest.raises(RuntimeError, match=complaint):
        rl.export.load(packed(records | {MODEL: records[MODEL].replace(old, new)}))


def test_names_stay_text(records):
    hostile = json.dumps("x=1/0):\n raise SystemExit #").encode()
    model = records[MODEL].replace(b'"x"', hostile).replace(b'"linear"', b'"1/0"')
    assert rl.export.load(packed(records | {MODEL: model})).module()(rl.ones(2, 2, 4))[0].shape == (2, 4)


def test_limits_give_a_quick_refusal(records):
    with pytest.raises(RuntimeError, match="more than 100 times its size"):
        rl.export.load(packed(records | {"archive/extra/zeros": bytes(5_000_000)}, zipfile.ZIP_DEFLATED))
    model = json.loads(records[MODEL])
    for _ in range(40):
        inner = {"as_graph": {"name": "inner", "graph": model["graph_module"]["graph"]}}
        call = {"target": "torch.ops.higher_order.cond", "inputs": [{"name": "", "arg": inner}]}
        model["graph_module"]["graph"] = {"inputs": [], "nodes": [call]}
    with pytest.raises(RuntimeError, match="nested more than 32 deep"):
        rl.export.load(packed(records | {MODEL: json.dumps(model)}))


def test_other_files_are_named(tmp_path):
    rl.save({}, tmp_path / "checkpoint.pt")
    with pytest.raises(RuntimeError, match=r"Use `torch.load` for a checkpoint"):
        rl.export.load(tmp_path / "checkpoint.pt")
    with pytest.raises(FileNotFoundError):
        rl.export.load(tmp_path / "missing.pt2")


def places_in(tree):
    for key, item in tree.items() if isinstance(tree, dict) else enumerate(tree) if isinstance(tree, list) else ():
        yield tree, key
        yield from places_in(item)


def test_fuzzed_archives_load_or_are_refused(records):
    choices, refused = random.Random(0), 0
    for _ in range(200):
        name = choices.choice([MODEL, MODEL, WEIGHTS])
        places = [*places_in(tree := json.loads(records[name]))]
        (parent, key), (other, other_key) = choices.choices(places, k=2)
        parent[key] = choices.choice(
            [None, -1, 2**70, 2**40, "", [], {}, 0.5, json.loads(json.dumps(other[other_key]))]
        )
        content = bytearray(packed(records | {name: json.dumps(tree)}).getvalue())
        if choices.random() < 0.2:
            content[choices.randrange(len(content))] = choices.randrange(256)
        try:
            rl.export.load(io.BytesIO(content))
        except RuntimeError as error:
            assert str(error).startswith("export.load: ")
            refused += 1
    assert 50 < refused < 200


def test_a_save_that_fails_leaves_the_earlier_file(records, tmp_path):
    (path := tmp_path / "model.pt2").write_bytes(b"before")
    with pytest.raises(TypeError):
        rl.export.save(rl.export.load(packed(records)), path, extra_files={"notes": None})
    assert path.read_bytes() == b"before"
