"""Side-by-side timing: contenders take turns, and the medians are compared."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("MERGELAB_DATA", ROOT.parent / "shared" / "data"))
SCRATCH = Path(os.environ.get("MERGELAB_SCRATCH", ROOT / "results" / "benchmark-inputs"))
PEERS = Path(os.environ.get("MERGELAB_PEERS", ROOT / ".venv-peers")) / "bin" / "python"
ROUNDS = int(os.environ.get("ROUNDS", 3))
THREADS = int(os.environ.get("THREADS", 2))
os.environ["RAYON_NUM_THREADS"] = str(THREADS)
MERGELAB = Path(sys.executable).with_name("mergelab")
SNAKEMAKE = [sys.executable, "-m", "snakemake", "--cores", THREADS, "--quiet", "all"]
# Linux starts a child's peak memory at its parent's, so a small process stands between.
LAUNCHER = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


class Timing(NamedTuple):
    seconds: float
    peak_mb: float | None = None


def in_process(work: Callable[[], Any]) -> Timing:
    start = time.perf_counter()
    work()
    return Timing(time.perf_counter() - start)


def whole_process(command: Sequence[Any], folder: Path | None = None) -> Timing:
    """Start-up included. The peak is that of the largest process."""
    os.sync()  # so that no run pays for writing out the files of the one before
    start = time.perf_counter()
    launch = [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)]
    peak = subprocess.run(launch, cwd=folder, check=True, stdout=subprocess.PIPE).stdout
    return Timing(time.perf_counter() - start, int(peak) / 1024)


def peer_command(action: str, **arguments: Any) -> list[Any]:
    return [PEERS, ROOT / "benchmarks" / "bpe_peers.py", action, json.dumps(arguments, default=str)]


def peer(action: str, **arguments: Any) -> Timing:
    """The time of the peer's own call, without its start-up."""
    result = subprocess.run(peer_command(action, **arguments), check=True, stdout=subprocess.PIPE)
    return Timing(json.loads(result.stdout.splitlines()[-1])["seconds"])


def compare(title: str, contenders: dict[str, Callable[[], Timing]], rounds: int = ROUNDS) -> None:
    """Print each contender's median and its ratio to the first's. The first has one untimed run, to load kernels."""
    next(iter(contenders.values()))()
    runs = [[contender() for contender in contenders.values()] for _ in range(rounds)]
    medians = [median(timing.seconds for timing in column) for column in zip(*runs, strict=True)]
    print(f"{title} (median of {rounds}, {THREADS} threads)")
    for name, seconds, column in zip(contenders, medians, zip(*runs, strict=True), strict=True):
        memory = f"{max(timing.peak_mb or 0 for timing in column):8.0f} MB" if column[0].peak_mb else ""
        print(f"  {name:<34}{seconds:9.3f} s{seconds / medians[0]:8.2f}x{memory}", flush=True)


def run_chosen(*benchmarks: Callable[[], None]) -> None:
    """Run the benchmarks named on the command line, or all."""
    by_name = {benchmark.__name__: benchmark for benchmark in benchmarks}
    for name in sys.argv[1:] or by_name:
        by_name[name]()
