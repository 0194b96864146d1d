"""How far the validation losses of small transformers differ by seed, under two ways of training them.

    python benchmarks/seeds.py [--width N] [--steps N] [--seeds N]

The models learn the first 3,000 characters of each English document. Each takes under a minute on one core.
"""

import argparse
import gzip
import json
import random
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from harness import DATA, MERGELAB

from mergelab.lm.plans import TrainingLength
from mergelab.lm.runs import train_model
from mergelab.lm.settings import ModelSettings

RATE_TIMES_WIDTH = 0.512  # as in the default model and in the shipped comparison
WAYS = {"abrupt": {"warmup": 0.05, "layer_rate": 1}, "gentle": {"warmup": 0.25, "layer_rate": 0.25}}
FIRST_SEED = 10  # the gentle way was chosen on others
VALIDATION_DOCUMENTS = 60


def encode_english(folder: Path) -> None:
    """Write the token shards `train` and `validation`."""
    documents = []
    for name in ("wiki_en/articles.jsonl.gz", "books_en/sections.jsonl.gz"):
        with gzip.open(DATA / name, "rt", encoding="utf-8") as lines:
            documents += [json.dumps({"text": json.loads(line)["text"][:3000]}) for line in lines]
    random.Random(0).shuffle(documents)
    (folder / "validation.jsonl").write_text("\n".join(documents[:VALIDATION_DOCUMENTS]))
    (folder / "train.jsonl").write_text("\n".join(documents[VALIDATION_DOCUMENTS:]))
    for command in (
        "train train.jsonl --out tokenizer --vocab-size 2048 --bos <s> --eos </s>",
        "encode tokenizer train.jsonl --out train",
        "encode tokenizer validation.jsonl --out validation",
    ):
        subprocess.run([MERGELAB, *command.split()], cwd=folder, check=True, capture_output=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--width", type=int, default=64)
    parser.add_argument("--steps", type=int, default=800)
    parser.add_argument("--seeds", type=int, default=10)
    arguments = parser.parse_args()
    length = TrainingLength(steps=arguments.steps)
    shape = {"layers": 3, "width": arguments.width, "heads": 2, "context": 64, "batch_size": 8}
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        encode_english(folder)
        for name, way in WAYS.items():
            curves = []
            for seed in range(FIRST_SEED, FIRST_SEED + arguments.seeds):
                model = ModelSettings(**shape, **way, learning_rate=RATE_TIMES_WIDTH / arguments.width, seed=seed)
                trained = train_model(folder / "train", folder / "model", model, length, 1, folder / "validation")
                curves.append([loss for _, loss in trained.validation_losses])
                print(f"{name}, seed {seed}, after each quarter: {np.round(curves[-1], 4)}", flush=True)
            means, deviations = np.mean(curves, axis=0), np.std(curves, axis=0, ddof=1)
            spreads = ", ".join(f"{share:.2%}" for share in deviations / means)
            print(f"{name}: mean loss {means[-1]:.3f} nats a token; standard deviations {spreads}")


if __name__ == "__main__":
    main()
