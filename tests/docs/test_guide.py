"""The guide's Python blocks run, in order, as one program. They hold their own assertions."""

import re
from pathlib import Path

import pytest

GUIDE = Path(__file__).parents[2] / "docs" / "guide.md"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("page", [GUIDE, GUIDE.with_name("extending.md")], ids=lambda page: page.name)
def test_the_python_blocks_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text(encoding="utf-8"), {}
    blocks = list(re.finditer(r"^```python\n(.*?)^```$", text, re.MULTILINE | re.DOTALL))
    assert len(blocks) == text.count("```python") > 0
    for block in blocks:
        padding = "\n" * text.count("\n", 0, block.start(1))  # A traceback then shows the guide's own line.
        exec(compile(padding + block[1], page, "exec"), names)


def test_it_lists_every_example():
    listed = set(re.findall(r"\(\.\./examples/(\w+\.py)\)", GUIDE.read_text(encoding="utf-8")))
    assert listed == {path.name for path in (GUIDE.parent.parent / "examples").glob("*.py")}
