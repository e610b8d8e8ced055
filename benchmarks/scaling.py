"""What ten times the batch or the sequence length adds to a step's time and peak memory, beside PyTorch.

python benchmarks/scaling.py [--only REGEX]
"""

import argparse
import json
import re

from whole_steps import race

# For each of a step's arguments, the dimension that grows. `bayesian_regression` diverges on more data.
STRETCHES = [
    ("regression", "batch", [0, 0]),
    ("actor_critic", "sequence", [0, 0, 0]),
    ("physics_informed", "batch", [0]),
    ("neural_ode", "batch", [0, 0]),
    ("digits_mlp", "batch", [0, 0]),
    ("digits_convnet", "batch", [0, 0]),
    ("lstm_tagger", "batch", [0, 0]),
    ("lstm_tagger", "sequence", [1, 1]),
    ("small_gpt", "batch", [0, 0]),
    ("small_gpt", "sequence", [1, 0]),
    ("recommender", "batch", [0, 0, 0]),
    ("resnet18_train", "batch", [0, 0]),
    ("resnet18_predict", "batch", [0]),
    ("mobilenet_predict", "batch", [0]),
    ("text_encoder_predict", "batch", [0]),
    ("text_encoder_predict", "sequence", [1]),
    ("gpt_next_token", "sequence", [None, 3]),
]


def costs(name: str) -> list[float]:
    """Their milliseconds, ours, their megabytes and ours."""
    row = race(name, ["PyTorch", "eager"], None, round_count=3)
    return [row["ms"], row["ms"] / row["eager"], row["their MB"], row["our MB"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", metavar="REGEX")
    pattern = parser.parse_args().only
    print("| Workload | Ten times the | Speed | PyTorch, +ms | Ours, +ms | PyTorch, +MB | Ours, +MB |")
    print("|---|---|--:|--:|--:|--:|--:|")
    usual: dict[str, list[float]] = {}
    for name, what, dims in STRETCHES:
        if re.search(pattern, f"{name} {what}"):
            before = usual[name] = usual.get(name) or costs(name)
            after = costs(f"{name}:{json.dumps(dims)}")
            added = " | ".join(f"{new - old:.{digits}f}" for new, old, digits in zip(after, before, (2, 2, 0, 0)))
            print(f"| `{name}` | {what} | {after[0] / after[1]:.2f} | {added} |", flush=True)


if __name__ == "__main__":
    main()
