"""Check the CUDA back end on this machine's GPU, race it against PyTorch, and write a report. Nothing is downloaded.

`make gpu-proof` builds rushlight and runs this. The exit status is 0 only if every stage ends in time and passes.
"""

from __future__ import annotations

import argparse
import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time
from importlib import metadata
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

ROOT = Path(__file__).parents[1]
BESIDE_PYTORCH = "tests/parity/on_gpu.py"


class Stage(NamedTuple):
    name: str
    # Its share of the time that is left when it starts.
    share: float
    # If not, it has the GPU to itself.
    parallel: bool
    tests: list[str]


# The back end's own tests come last, as they are the likeliest to run out of time.
STAGES = [
    Stage("models", 0.4, False, [f"{BESIDE_PYTORCH}::test_model", f"{BESIDE_PYTORCH}::test_race"]),
    Stage("ops", 0.45, True, [f"{BESIDE_PYTORCH}::test_op"]),
    Stage("backend", 1.0, True, ["tests/backends/cuda", "--ignore", "tests/backends/cuda/test_stand_in.py"]),
]


def ran_to_the_end(command: list[str], log: Path, seconds: float) -> bool:
    """Whether pytest passed within `seconds`. If it takes longer it is interrupted, and still writes its results."""
    with log.open("w") as output:
        process = subprocess.Popen(command, cwd=ROOT, stdout=output, stderr=output, start_new_session=True)
        try:
            return process.wait(seconds) == 0
        except subprocess.TimeoutExpired:
            process.send_signal(signal.SIGINT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(10)
            return False
        finally:
            # A worker that hangs in a kernel would keep the GPU from the next stage.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def findings(results: Path) -> list[str]:
    """Markdown for pytest's results: the counts, and then each figure, failure and skip."""
    if not results.exists():
        return ["pytest left no results."]
    counts, lines = dict.fromkeys(("passed", "failure", "error", "skipped"), 0), []
    for case in ElementTree.parse(results).iterfind(".//testcase[@name]"):
        verdict = next((each for each in case if each.tag in counts), None)
        counts["passed" if verdict is None else verdict.tag] += 1
        notes = [each.attrib["value"] for each in case.iterfind(".//property[@name='figures']")]
        if verdict is not None:
            notes.append(f"{verdict.tag}: {' '.join(verdict.get('message', '').split())[:200]}")
        lines += [f"    {case.get('name')}: {note}" for note in notes]
    return [", ".join(f"{name}: {count}" for name, count in counts.items()), "", *lines]


def machine(rehearsal: bool) -> list[str]:
    versions = [f"{name} {metadata.version(name)}" for name in ("torch", "numpy")]
    if rehearsal:
        gpus = "**A rehearsal: no GPU was used, and the times mean nothing.**"
    elif shutil.which("nvidia-smi"):
        query = ["nvidia-smi", "--query-gpu=name,driver_version,memory.total", "--format=csv,noheader"]
        gpus = subprocess.run(query, capture_output=True, text=True).stdout.strip()
    else:
        gpus = "There is no `nvidia-smi` here."
    return [gpus, "", f"Python {sys.version.split()[0]}, {', '.join(versions)}; {os.cpu_count()} cores."]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "build/gpu-proof", help="the folder for report.md and logs")
    parser.add_argument("--seconds", type=float, default=400, help="the time for all stages together")
    parser.add_argument("--rehearse", action="store_true", help="use the stand-in for CuPy, and tiny models")
    parser.add_argument("--workers", type=int, default=min(os.cpu_count() or 1, 14), help="0 for no extra processes")
    parser.add_argument("-k", default="", help="run only the tests that match, as in pytest")
    options = parser.parse_args()
    out, deadline = options.out.resolve(), time.monotonic() + options.seconds
    out.mkdir(parents=True, exist_ok=True)
    os.environ["PYTHONPATH"] = os.pathsep.join([str(ROOT / "tests/support"), os.environ.get("PYTHONPATH", "")]).rstrip(
        os.pathsep
    )
    report, passed = ["# GPU proof", "", *machine(options.rehearse)], True
    if options.k:
        report += ["", f"Only the tests that match `{options.k}` ran."]
    for stage in STAGES:
        results, log, start = out / f"{stage.name}.xml", out / f"{stage.name}.log", time.monotonic()
        results.unlink(missing_ok=True)
        command = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-k", options.k, *stage.tests]
        command += ["-o", "junit_family=xunit1", f"--junitxml={results}", "-n", str(options.workers * stage.parallel)]
        command += ["-p", "cupy_stand_in"] * options.rehearse
        limit = max(stage.share * (deadline - start), 0)
        ended, took = ran_to_the_end(command, log, limit), time.monotonic() - start
        verdict = "passed" if ended else "RAN OUT OF TIME" if took >= limit else "FAILED"
        passed &= ended
        print(f"{stage.name}: {verdict} after {took:.0f} s. See {log}", flush=True)
        report += ["", f"## {stage.name}: {verdict} after {took:.0f} s", "", *findings(results)]
        (out / "report.md").write_text("\n".join(report) + "\n")
    print(f"The report is {out / 'report.md'}")
    sys.exit(not passed)


if __name__ == "__main__":
    main()
