"""Training speed, memory and repeatability on a GPU. It needs only JAX, Optax and this package's source.

    PYTHONPATH=src python benchmarks/language_model_gpu.py

Three processes train in turn: two with `deterministic: true`, whose weights must be equal, and one without. The text
is random, with Zipf's frequencies. Short documents train faster, because attention skips what lies between them.
"""

import argparse
import hashlib
import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from mergelab.lm.batches import Batches
from mergelab.lm.optimizing import STEPS_AHEAD, Optimizer, Schedule
from mergelab.lm.shard_writing import EncodedBatch, write_shards
from mergelab.lm.tokens import IdLayout, TokenFile

WARM_UP_STEPS = 3
SIZES = {"layers": 12, "width": 768, "heads": 12, "context": 1024, "batch_size": 32}
TRAINING = {"learning_rate": 0.0006, "weight_decay": 0.1, "seed": 0, "device": "gpu"}


def write_text(folder, options):
    random, words = np.random.default_rng(0), options.vocab_size - 2
    ids = random.zipf(1.2, options.steps * options.batch_size * options.context) % words
    ends = np.union1d(random.integers(1, len(ids), len(ids) // options.document_tokens), len(ids))
    batch = EncodedBatch(ids, ends, np.diff(ends, prepend=0))
    write_shards([batch], folder, IdLayout(options.vocab_size, words, words + 1))


def train(folder, options, deterministic):
    """Print one line, and give a digest of the weights. A namespace stands for ModelSettings, which needs pydantic."""
    settings = SimpleNamespace(**vars(options), **TRAINING, deterministic=deterministic)
    batches = Batches(TokenFile(folder), settings)
    optimizer = Optimizer(settings, options.vocab_size, Schedule(WARM_UP_STEPS, WARM_UP_STEPS + options.steps))
    for step in range(WARM_UP_STEPS):
        optimizer.take_step(batches[step])
    optimizer.wait()
    times = [time.perf_counter()]
    for step in range(WARM_UP_STEPS, WARM_UP_STEPS + options.steps):
        optimizer.take_step(batches[step])
        times.append(time.perf_counter())
    optimizer.wait()
    seconds = (time.perf_counter() - times[0]) / options.steps
    host_seconds = np.median(np.diff(times)[:STEPS_AHEAD])  # later the host is held back, to stay just so far ahead
    peak = optimizer.weights["gain"].device.memory_stats()["peak_bytes_in_use"]
    print(
        f"{optimizer.device.name}, deterministic: {deterministic!s:5} "
        f"{options.batch_size * options.context / seconds:9,.0f} tokens a second, {peak / 2**30:.1f} GiB; "
        f"a step takes {seconds * 1000:.1f} ms, and the host {host_seconds * 1000:.1f} ms to queue it; "
        f"loss {optimizer.losses[0]:.3f} to {optimizer.losses[-1]:.3f}",
        flush=True,
    )
    return hashlib.sha256(b"".join(np.asarray(weight).tobytes() for weight in optimizer.weights.values())).hexdigest()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, default in {**SIZES, "vocab_size": 50304, "steps": 40, "document_tokens": 10000}.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=int, default=default)
    options = parser.parse_args()
    fresh_processes = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as folder, fresh_processes:
        write_text(Path(folder), options)
        first, second, _ = fresh_processes.map(train, [folder] * 3, [options] * 3, [True, True, False])
    assert first == second, "two deterministic runs gave different weights"
    print("the two deterministic runs gave the same weights")


if __name__ == "__main__":
    main()
