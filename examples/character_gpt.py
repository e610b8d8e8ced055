"""Train a small GPT to continue a text one character at a time, and print a sample of its writing.

By default it reads the language reference that comes with Python. A run that is stopped goes on from its last
checkpoint with `--resume`, exactly as if it had not stopped. For a tiny run, pass `--steps 3 --sample 40`.
"""

from __future__ import annotations

import argparse
from pathlib import Path
from pydoc_data.topics import topics

from tqdm import trange

import rushlight as torch
import rushlight.nn.functional as F
from rushlight import Tensor, nn

CONTEXT, WIDTH, HEADS, DEPTH = 64, 96, 4, 3
BATCH, SAVE_EVERY = 16, 100


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.merge = nn.Linear(WIDTH, WIDTH)
        self.think = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, stream: Tensor) -> Tensor:
        query, key, value = self.project(stream).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        heard = F.scaled_dot_product_attention(query, key, value, is_causal=True)
        stream = stream + self.merge(heard.transpose(1, 2).flatten(2))
        return stream + self.think(stream)


class GPT(nn.Module):
    def __init__(self, alphabet_size: int) -> None:
        super().__init__()
        self.characters = nn.Embedding(alphabet_size, WIDTH)
        self.places = nn.Parameter(torch.randn(CONTEXT, WIDTH))
        self.blocks = nn.Sequential(*(Block() for _ in range(DEPTH)))
        self.guess = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, alphabet_size))

    def forward(self, codes: Tensor) -> Tensor:
        return self.guess(self.blocks(self.characters(codes) + self.places[: codes.shape[1]]))


def train(model: GPT, codes: Tensor, alphabet: str, steps: int, checkpoint: Path, resume: bool) -> None:
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.003)
    done = 0
    if resume:
        saved = torch.load(checkpoint)
        if saved["alphabet"] != alphabet:
            raise SystemExit(f"{checkpoint} was trained on other characters. Pass the --text that it was made with.")
        model.load_state_dict(saved["model"])
        optimizer.load_state_dict(saved["optimizer"])
        torch.set_rng_state(saved["random"])
        done = saved["step"]

    windows = codes.unfold(0, CONTEXT + 1, 1)
    for step in (progress := trange(done + 1, steps + 1, initial=done, total=max(done, steps), unit="step")):
        batch = windows[torch.randint(len(windows), (BATCH,))]
        loss = F.cross_entropy(model(batch[:, :-1]).flatten(0, 1), batch[:, 1:].flatten())
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        progress.set_postfix_str(f"loss {loss.item():.3f}", refresh=False)
        if step % SAVE_EVERY == 0 or step == steps:
            state = {"model": model.state_dict(), "optimizer": optimizer.state_dict(), "random": torch.get_rng_state()}
            torch.save({**state, "step": step, "alphabet": alphabet}, checkpoint)


@torch.no_grad()
def write(model: GPT, opening: list[int], length: int) -> list[int]:
    codes = list(opening)
    for _ in range(length):
        logits = model(torch.tensor([codes[-CONTEXT:]]))[0, -1]
        codes.append(torch.multinomial(logits.softmax(0), 1).item())
    return codes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--text", type=Path, metavar="FILE", help="a UTF-8 file to learn from")
    parser.add_argument("--steps", type=int, default=2000, help="in all, with those of earlier runs")
    parser.add_argument("--sample", type=int, default=400, metavar="CHARACTERS")
    parser.add_argument("--checkpoint", type=Path, default=Path("character_gpt.pt"))
    parser.add_argument("--resume", action="store_true")
    options = parser.parse_args()
    if options.steps < 1 or options.sample < 0:
        parser.error("--steps must be at least 1, and --sample at least 0")
    if options.resume and not options.checkpoint.is_file():
        parser.error(f"--resume: there is no checkpoint at {options.checkpoint}")
    if not options.resume and options.checkpoint.exists():
        parser.error(f"{options.checkpoint} exists: pass --resume to go on with it, or another --checkpoint")
    if not options.checkpoint.parent.is_dir():
        parser.error(f"--checkpoint: the folder {options.checkpoint.parent} does not exist")
    try:
        text = options.text.read_text(encoding="utf-8") if options.text else "\n".join(topics.values())
    except (OSError, UnicodeError) as error:
        parser.error(f"--text: {error}")
    if len(text) <= CONTEXT:
        parser.error(f"--text has {len(text)} characters, and needs more than {CONTEXT}")

    alphabet = "".join(sorted(set(text)))
    code_of = {character: code for code, character in enumerate(alphabet)}
    codes = [code_of[character] for character in text]
    torch.manual_seed(0)
    model = GPT(len(alphabet))
    train(model, torch.tensor(codes), alphabet, options.steps, options.checkpoint, options.resume)
    print("".join(alphabet[code] for code in write(model, codes[:8], options.sample)))


if __name__ == "__main__":
    main()
