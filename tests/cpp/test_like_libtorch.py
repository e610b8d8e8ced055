"""A program gives what it gave when it was built against LibTorch. `make record` stores that."""

from pathlib import Path

import pytest

RECORDED = Path(__file__).parents[1] / "data" / "pytorch_2.13" / "like_libtorch.txt"


def words_of(line, read):
    def number_or_text(word):
        try:
            return read(float(word))
        except ValueError:
            return word

    return [number_or_text(word) for word in line.split()]


def test_every_line_is_libtorchs(program):
    found, expected = program("like_libtorch").stdout.splitlines(), RECORDED.read_text().splitlines()
    faults = [
        f"ours:     {ours}\nLibTorch: {wanted}"
        for ours, wanted in zip(found, expected, strict=True)
        if words_of(ours, float) != words_of(wanted, lambda x: pytest.approx(x, rel=2e-4, abs=2e-5, nan_ok=True))
    ]
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("case", ["refusals", "threads", "lifetimes"])
def test_what_is_our_own(case, program):
    assert program("own_behaviour", case).stderr == ""
