"""Draw the README's chart, docs/speed.png, from the tables of docs/performance.md. It needs matplotlib."""

import re
from pathlib import Path

from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"
PAGE = (DOCS / "performance.md").read_text(encoding="utf-8")
COLORS = "#d9822b", "#5c4a72"

# For each bar's label, a ratio for each of a panel's two series.
Bars = dict[str, list[float]]


def table(heading: str) -> list[list[str]]:
    """The rows of the first table under a heading, as plain text."""
    lines = re.findall(r"(?:^\|.*\n)+", PAGE.partition(f"## {heading}\n")[2], re.MULTILINE)[0].splitlines()
    return [[re.sub("[*`]", "", cell).strip() for cell in line.split("|")[1:-1]] for line in lines[2:]]


def panels() -> list[tuple[str, tuple[str, str], Bars]]:
    steps = {f"{row[0].partition(',')[0]} models": row[2:4] for row in table("Whole steps") if "mean" in row[0]}
    served = {row[0]: row[2:4] for row in table("Published models") if "mean" not in row[0]}
    tokens = {row[0]: [float(each) / float(row[3]) for each in row[1:3]] for row in table("Language models")}
    return [
        (title, series, {label: [*map(float, ratios)] for label, ratios in bars.items()})
        for title, series, bars in (
            ("Whole steps, beside PyTorch", ("eager", "compiled"), steps),
            ("Serving, beside", ("ONNX Runtime", "OpenVINO"), served),
            ("Tokens, beside llama.cpp", ("eager", "compiled"), tokens),
        )
    ]


def main() -> None:
    figure = Figure(figsize=(10, 3), layout="constrained")  # Low enough for the README's first screen.
    for axes, (title, series, bars) in zip(figure.subplots(1, 3), panels(), strict=True):
        for place, (name, color) in enumerate(zip(series, COLORS, strict=True)):
            ratios = [each[place] for each in bars.values()]
            drawn = axes.barh(
                [row + 0.4 * place - 0.2 for row in range(len(bars))], ratios, 0.4, color=color, label=name
            )
            axes.bar_label(drawn, [f"{ratio:.{1 + (ratio < 2)}f}" for ratio in ratios], padding=2, fontsize=7)
        axes.axvline(1, color="#b0b0b0", linewidth=0.8, zorder=0)
        axes.set_yticks(range(len(bars)), list(bars), fontsize=7)
        axes.set_xticks([1], ["1"], fontsize=8)
        axes.set_title(title, fontsize=9, pad=16)
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 0.96), ncols=2, frameon=False, fontsize=7)
        axes.invert_yaxis()
        axes.margins(x=0.15)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    processor = re.findall(r"two cores of an? (.+?) processor", " ".join(PAGE.split()))[0]
    figure.supxlabel(
        f"rushlight's speed where the peer's is 1, on two {processor} cores. Below 1 is a loss.", fontsize=8
    )
    figure.savefig(DOCS / "speed.png", dpi=110)


if __name__ == "__main__":
    main()
