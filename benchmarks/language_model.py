"""The language model beside the same model in eager PyTorch, in alternating rounds after one to warm up.

python benchmarks/language_model.py train [--vocab-size 8194] [--model '{"layers": 4}']
python benchmarks/language_model.py rerank results/studies/ime/ime/{model/epoch-6.npz,benchmarks/ajimee}

Both sides start from the same weights and see the same tokens, and their results must agree.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import PEERS, ROOT

from mergelab.lm.batches import Batches
from mergelab.lm.optimizing import Optimizer, Schedule
from mergelab.lm.scoring import LanguageModel
from mergelab.lm.settings import ModelSettings
from mergelab.lm.shard_writing import EncodedBatch, write_shards
from mergelab.lm.tokens import IdLayout, TokenFile


def race(contestants, model, arrays, request, options, scratch):
    """Median seconds a round, by name. Each contestant returns the values that PyTorch must match."""
    np.savez(scratch / "arrays.npz", **{f"w/{name}": weight for name, weight in model.weights.items()}, **arrays)
    request |= {"settings": model.settings.identity, "threads": options.threads, "arrays": str(scratch / "arrays.npz")}
    command = [PEERS, ROOT / "benchmarks" / "language_model_torch.py", json.dumps(request)]
    seconds = {name: [] for name in ["PyTorch", *contestants]}
    difference = 0
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as torch:
        for _ in range(options.rounds + 1):
            print(file=torch.stdin, flush=True)
            taken, expected = json.loads(torch.stdout.readline())
            seconds["PyTorch"].append(taken)
            for name, run in contestants.items():
                time.sleep(0.3)  # PyTorch's threads spin for a moment after their work
                started = time.perf_counter()
                values = run()
                seconds[name].append(time.perf_counter() - started)
                difference = max(difference, np.abs(np.divide(values, expected) - 1).max())
    print(f"largest relative difference from PyTorch's results: {difference:.1e}")
    assert difference < 1e-2
    return {name: statistics.median(times[1:]) for name, times in seconds.items()}


def report(medians, amount, unit):
    for name, seconds in medians.items():
        print(f"{name:32} {amount / seconds:9,.0f} {unit} a second  {medians['PyTorch'] / seconds:5.2f}x")


def train(options, scratch):
    settings = ModelSettings(**json.loads(options.model), device="cpu")
    steps, size = (options.rounds + 1) * options.steps, settings.batch_size * settings.context
    words = options.vocab_size - 2
    text = np.random.default_rng(0).zipf(1.2, steps * size - 1) % words  # one document, so that no mask is needed
    length = np.array([len(text)])
    write_shards([EncodedBatch(text, length, length)], scratch, IdLayout(options.vocab_size, words, words + 1))
    batches = Batches(TokenFile(scratch), settings)
    rising = max(round(settings.warmup * steps), 1)
    trainer = Optimizer(settings, options.vocab_size, Schedule(rising, steps), options.threads)
    shape = (options.rounds + 1, options.steps, settings.batch_size, -1)
    arrays = {
        "inputs": np.reshape([batches[step][0].tokens for step in range(steps)], shape),
        "targets": np.reshape([batches[step][1] for step in range(steps)], shape),
    }
    rates = [min((step + 1) / rising, (steps - step) / (steps - rising)) for step in range(steps + 1)]

    def run():
        for _ in range(options.steps):
            trainer.take_step(batches[trainer.step])
        return trainer.losses[-options.steps :]

    report(race({"mergelab": run}, trainer, arrays, {"rates": rates}, options, scratch), options.steps * size, "tokens")


def rerank(options, scratch):
    from mergelab.studies.ime.benchmark import load_benchmark
    from mergelab.studies.ime.codec import Codec
    from mergelab.studies.ime.reranking import encode_case

    model = LanguageModel.load(options.checkpoint, options.threads, "cpu")
    codec = Codec.from_sentencepiece(options.checkpoint.parents[1] / "tokenizer" / "tokenizer.model")
    encoded = [encode_case(case, codec, model.settings.context) for case in load_benchmark(options.benchmark).cases]
    cases = [case.with_context for case in encoded if not case.fallback]

    def shared():
        return [scores.sum() for scores in model([ids for case in cases for ids in case])]

    arrays = {"cases": np.frombuffer(json.dumps(cases).encode(), np.uint8)}
    report(race({"mergelab": shared}, model, arrays, {}, options, scratch), len(cases), "cases")


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("--threads", type=int, default=2)
parser.add_argument("--rounds", type=int, default=5)
tasks = parser.add_subparsers(required=True)
training = tasks.add_parser("train")
training.add_argument("--vocab-size", type=int, default=8194)
training.add_argument("--model", default="{}", help="the model's settings, as JSON")
training.add_argument("--steps", type=int, default=6, help="in a round")
training.set_defaults(task=train)
reranking = tasks.add_parser("rerank")
reranking.add_argument("checkpoint", type=Path)
reranking.add_argument("benchmark", type=Path)
reranking.set_defaults(task=rerank)
arguments = parser.parse_args()
with tempfile.TemporaryDirectory() as folder:
    arguments.task(arguments, Path(folder))
