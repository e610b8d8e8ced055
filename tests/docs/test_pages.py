"""The pages' Python blocks run, and their links lead somewhere. The blocks hold their own assertions."""

import re
from pathlib import Path

import jobs
import pytest

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
# The blocks of the other pages need a GPU, several ranks or a download, or are parts of the source.
WHOLE = ["guide", "extending", "distributions", "nested", "quantized", "sparse"]
ABOUT_A_MODEL = ["checkpoints", "compile", "fx", "inspection", "shipping"]
A_MODEL = """
import torch

class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(4, 3)

    def forward(self, x):
        return torch.relu(self.layer(x))

model, example = Model(), torch.randn(5, 4)
optimizer, step = torch.optim.Adam(model.parameters()), lambda x: model(x).sum().backward()
"""
SCRIPT_OF_ITS_OWN = "# train.py\n"


def python_blocks(page):
    text = (DOCS / f"{page}.md").read_text(encoding="utf-8")
    blocks = re.findall(r"^```python\n(.*?)^```$", text, re.MULTILINE | re.DOTALL)
    assert len(blocks) == text.count("```python") > 0
    return blocks


@pytest.mark.parametrize("page", WHOLE + ABOUT_A_MODEL)
def test_the_python_blocks_run_in_order(page, tmp_path):
    if page in ("guide", "shipping"):
        pytest.importorskip("onnxruntime")
    blocks = [block for block in python_blocks(page) if not block.startswith(SCRIPT_OF_ITS_OWN)]
    program = ["import warnings; warnings.simplefilter('error')\n", A_MODEL * (page in ABOUT_A_MODEL), *blocks]
    (tmp_path / "page.py").write_text("".join(program), encoding="utf-8")
    jobs.succeed([*jobs.RUN, "page.py"], tmp_path)


def test_the_guides_script_trains_on_two_ranks(tmp_path):
    pytest.importorskip("mpi4py")
    (script,) = (block for block in python_blocks("guide") if block.startswith(SCRIPT_OF_ITS_OWN))
    (tmp_path / "train.py").write_text(script, encoding="utf-8")
    jobs.succeed([*jobs.TORCHRUN, "--standalone", "--nproc-per-node", "2", "train.py"], tmp_path)


def test_the_guide_lists_every_example():
    listed = set(re.findall(r"\(\.\./examples/(\w+\.py)\)", (DOCS / "guide.md").read_text(encoding="utf-8")))
    assert listed == {path.name for path in (ROOT / "examples").glob("*.py")}


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_links_lead_somewhere():
    pages = [*ROOT.glob("*.md"), *DOCS.glob("*.md"), ROOT / "native" / "README.md"]
    links = [(page, link) for page in pages for link in re.findall(r"\]\(([^):\s]+)\)", prose(page))]
    assert links
    assert [f"{page.name}: {link}" for page, link in links if not leads_somewhere(page, link)] == []
