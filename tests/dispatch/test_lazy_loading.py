"""Op families load on first use, in whatever order a program happens to use them."""

import subprocess
import sys
from pathlib import Path

import pytest

EACH_FAMILY_FIRST = """
import os
import rushlight as rl
from rushlight._dispatch.op_index import HOMES
from rushlight._dispatch.namespaces import exported

for family, namespace, names in {row[0]: row for row in HOMES if row[1] != "primitive"}.values():
    if os.fork() == 0:
        exported(namespace, names.split()[0])
        os._exit(0)
    assert os.wait()[1] == 0, family
"""


def run(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout


def test_any_family_can_be_the_first():
    assert run(EACH_FAMILY_FIRST + "print('done')") == "done\n"


def test_import_loads_no_family():
    loaded = run("import sys, rushlight; print(*sorted(name for name in sys.modules if '._ops.' in name))")
    assert loaded.split() == []


def test_casts_among_the_dtypes_of_numpy_do_not_import_ml_dtypes():
    casts = "[rl.ones(2).to(each) for each in (rl.int64, rl.float16, rl.float64, 'cpu')]"
    assert run(f"import sys, rushlight as rl; {casts}; print('ml_dtypes' in sys.modules)") == "False\n"


def test_a_property_can_be_set_and_a_checkpoint_loaded_before_any_op(tmp_path):
    path = str(Path(tmp_path, "x.pt"))
    run(f"import rushlight as rl; x = rl.ones(1, dtype=rl.cfloat); x.imag = 2; rl.save(x, {path!r})")
    assert run(f"import rushlight as rl; print(rl.load({path!r}).item())") == "(1+2j)\n"


FIRST_USE_AT_EXIT = """
import io
import rushlight as rl

class Log:
    values = rl.ones(2)

    def __del__(self):
        print({})

log = Log()
"""


@pytest.mark.parametrize(
    "use, printed",
    [
        ("self.values.std().item()", "0.0"),
        ("self.values", "tensor([1., 1.])"),
        ("rl.linalg.det(rl.eye(2)).item()", "1.0"),
        ("self.values.bfloat16().sum().item()", "2.0"),
        ("rl.nn.Linear(2, 3)(self.values).shape[0]", "3"),
        ("rl.save(self.values, io.BytesIO())", "None"),
    ],
)
def test_the_first_use_can_be_in_a_destructor_at_exit(use, printed):
    assert run(FIRST_USE_AT_EXIT.format(use)) == printed + "\n"


def test_a_plain_run_imports_neither_layouts_nor_collectives():
    code = "import sys, torch.utils.data; print([m for m in sys.modules if 't.distributed' in m or 'sparse.' in m])"
    done = subprocess.run([sys.executable, "-m", "rushlight", "run", "-c", code], text=True, capture_output=True)
    assert done.stdout.strip() == "[]", done.stderr
