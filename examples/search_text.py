"""Find the paragraphs of UTF-8 text files that are nearest in meaning to a question.

It needs `rushlight install torch transformers`, and the first run downloads the model from the Hugging Face Hub.
For a tiny run: `python search_text.py "How do I install it?" README.md`.
"""

from __future__ import annotations

import argparse
import itertools
import textwrap
from collections.abc import Iterator
from pathlib import Path

from tqdm import tqdm

import rushlight as torch
from rushlight import Tensor
from rushlight.compat import install_as_torch

BATCH, WORDS, TOKENS = 16, 120, 256


def passages(path: Path) -> Iterator[tuple[str, str]]:
    """The place and the text of each paragraph. Long ones come in pieces, since the model reads only so far."""
    lines = enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1)
    for _, paragraph in itertools.groupby(lines, lambda line: bool(line[1].strip())):
        words = [(number, word) for number, line in paragraph for word in line.split()]
        for first in range(0, len(words), WORDS):
            yield f"{path}:{words[first][0]}", " ".join(word for _, word in words[first : first + WORDS])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("question")
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument(
        "--model", default="sentence-transformers/all-MiniLM-L6-v2", help="a name on the Hub, or a folder"
    )
    parser.add_argument("--top", type=int, default=3)
    options = parser.parse_args()
    found: list[tuple[str, str]] = []
    for path in options.files:
        try:
            found += passages(path)
        except (OSError, UnicodeDecodeError) as error:
            parser.error(f"cannot read {path} as UTF-8 text: {error}")
    if not found or not options.question.strip() or options.top < 1:
        parser.error("the question and the files must hold some text, and --top must be at least 1")

    install_as_torch()  # transformers looks for torch as it is imported.
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(options.model), AutoModel.from_pretrained(options.model)

    @torch.no_grad()
    def embed(texts: list[str]) -> Tensor:
        batch = tokenizer(texts, padding=True, truncation=True, max_length=TOKENS, return_tensors="pt")
        sums = (model(**batch).last_hidden_state * batch["attention_mask"].unsqueeze(-1)).sum(1)
        return torch.nn.functional.normalize(sums, dim=1)

    found.sort(key=lambda passage: len(passage[1]))  # Neighbours of like length need little padding.
    starts = tqdm(range(0, len(found), BATCH), unit="batch", leave=False)
    vectors = torch.cat([embed([text for _, text in found[first : first + BATCH]]) for first in starts])
    scores, best = (vectors @ embed([options.question])[0]).topk(min(options.top, len(found)))
    for score, index in zip(scores.tolist(), best.tolist()):
        place, text = found[index]
        print(f"{score:.2f}  {place}\n      {textwrap.shorten(text, 110)}")


if __name__ == "__main__":
    main()
