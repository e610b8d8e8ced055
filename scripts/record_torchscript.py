"""Have PyTorch script and trace the models of `script_cases`, and store the archives with its results."""

import io
import warnings
import zipfile
from pathlib import Path

import torch
from script_cases import NAMES, TRACED_NAMES, cases

FOLDER = Path(__file__).parent.parent / "tests/data/pytorch_2.13/torchscript"

warnings.simplefilter("ignore")
FOLDER.mkdir(exist_ok=True)
# Scripts of the other models would bring much of PyTorch's own code along. tests/parity has those.
for route, names in (("script", NAMES[:2]), ("trace", TRACED_NAMES)):
    for name in names:
        torch.manual_seed(0)
        model, shape = cases(torch)[name]
        model.eval()
        made = (
            torch.jit.script(model)
            if route == "script"
            else torch.jit.trace(model, torch.randn(shape), check_trace=False)
        )
        archive, example = zipfile.ZipFile(io.BytesIO(made.save_to_buffer())), torch.randn(5, *shape[1:])
        with torch.no_grad():
            torch.save((example, torch.utils._pytree.tree_leaves(model(example))), pair := io.BytesIO())
        with zipfile.ZipFile(FOLDER / f"{route}_{name}.pt", "w", zipfile.ZIP_DEFLATED) as stripped:
            # The debugging records hold paths of this machine, and copies of Python source.
            for member in (each for each in archive.namelist() if not each.endswith(".debug_pkl")):
                stripped.writestr(member, archive.read(member))
            stripped.writestr("archive/extra/pair", pair.getvalue())
