"""The balanced tokenizer against plain BPE and ParityBpeTrainer of tokenizers 0.23.3, and the time that it takes.

CASES, in the environment, chooses some of the corpora in fairness_cases.py. The peer's fits are kept between runs.
"""

import json
import os
import random
import subprocess
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
from fairness_cases import CASES, Prepared, prepared
from harness import PEERS, ROOT, compare, in_process, peer, run_chosen

from mergelab.corpus.store import Corpus
from mergelab.studies.fairness.balanced import with_alphabet
from mergelab.studies.fairness.settings import STANDARD_WEIGHTS
from mergelab.studies.fairness.training import fit_parity_aware, solve
from mergelab.tokenizer.loading import load_tokenizer
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.balancing.costs import each_alone
from mergelab.trainers.balancing.search import train_balanced
from mergelab.trainers.balancing.validation import ValidationText, unseen_validation
from mergelab.trainers.methods import train
from mergelab.trainers.options import TrainingOptions, TrainingText

SEEDS = range(5)
DEV_TOKENS = 100_000


def _inputs(texts: Prepared) -> tuple[TrainingText, ValidationText, TrainingOptions]:
    counted = texts.counted("train")
    validation = unseen_validation(Corpus(texts.corpus, texts.split), counted.languages)
    return TrainingText(counted.counts), validation, TrainingOptions(texts.vocab_size, limit_alphabet=1000)


def _of_equal_cost(lines: list[bytes], alone: Tokenizer) -> list[bytes]:
    """Lines that take DEV_TOKENS under a language's own tokenizer. To even out their tokens is to even out overhead."""
    shuffled = random.Random(0).sample(lines, len(lines))
    counted = cycle((line, len(alone.encode(line.decode() + "\n"))) for line in shuffled)
    taken, left = [], DEV_TOKENS
    while left > 0:
        line, tokens = next(counted)
        taken.append(line)
        left -= tokens
    return taken


def _peer_at_its_best(texts: Prepared, like: Tokenizer, dev: list[list[bytes]]) -> Tokenizer:
    """With the pre-tokenizer and alphabet of `like`, and with validation text whose tokens are the cost."""
    output = texts.folder / f"peer-{like.bpe.alphabet}.json"
    if not output.is_file():
        files = [texts.folder / f"dev-{number}.txt" for number in range(len(dev))]
        for file, lines in zip(files, dev, strict=True):
            file.write_bytes(b"\n".join(lines))
        like.save(texts.folder / "like")
        request = {"like": texts.folder / "like/tokenizer.json", "files": texts.files("train"), "dev": files}
        request |= {"vocab_size": texts.vocab_size, "output": output}
        subprocess.run([PEERS, ROOT / "benchmarks/parity_peer.py", json.dumps(request, default=str)], check=True)
    return load_tokenizer(output)


def _tokens(tokenizer: Tokenizer, file: Path) -> int:
    return len(tokenizer.encode(file.read_bytes().decode()))


def _test_costs(texts: Prepared) -> tuple[str, dict[str, np.ndarray]]:
    """The kind of cost, and each contender's cost in each language."""
    text, validation, options = _inputs(texts)
    options = with_alphabet(text, validation, options)
    balanced = train_balanced("bpe", text, validation, options)
    tests, dev = texts.files("test"), list(validation.lines.values())
    if validation.is_parallel:
        denominators = [len(file.read_bytes().split(b"\n")) for file in tests]
    else:
        alone = [train("bpe", own, options) for own in each_alone(text)]
        denominators, dev = list(map(_tokens, alone, tests)), list(map(_of_equal_cost, dev, alone))
    contenders = {
        "balanced": balanced.tokenizer,
        "plain BPE": balanced.plain,
        "ParityBpeTrainer": _peer_at_its_best(texts, balanced.tokenizer, dev),
    }
    costs = {
        name: np.array([_tokens(each, file) for file in tests]) / denominators for name, each in contenders.items()
    }
    return f"{balanced.fit.cost}, {options.alphabet}", costs


def worst_cost() -> None:
    """The mean over the seeds of the worst and the mean test cost, and the worst's paired difference from ours."""
    for case in os.environ.get("CASES", " ".join(CASES)).split():
        kinds, runs = zip(*(_test_costs(prepared(case, seed)) for seed in SEEDS), strict=True)
        print(f"{case} ({'; '.join(dict.fromkeys(kinds))}), {len(SEEDS)} seeds")
        ours = np.array([run["balanced"].max() for run in runs])
        for name in runs[0]:
            costs = np.array([run[name] for run in runs])
            gaps = ours / costs.max(axis=1) - 1
            error = gaps.std(ddof=1) / len(gaps) ** 0.5
            figures = f"worst {costs.max(axis=1).mean():8.3f}  mean {costs.mean():8.3f}"
            print(f"  {name:<18}{figures}  ours {gaps.mean():+7.2%} (standard error {error:.2%})", flush=True)


def balancing_time() -> None:
    """From word counts, on code and seven languages."""
    text, validation, options = _inputs(prepared("unequal", 0))
    chosen = with_alphabet(text, validation, options)
    contenders = {
        "one plain fit": lambda: train("bpe", text, chosen),
        "balancing": lambda: train_balanced("bpe", text, validation, chosen),
        "with the choice of alphabet": lambda: train_balanced(
            "bpe", text, validation, with_alphabet(text, validation, options)
        ),
    }
    compare("Balancing eight languages", {name: partial(in_process, work) for name, work in contenders.items()})


def speed() -> None:
    """The fertility tokenizers, from text."""
    texts = prepared("fairness", 0)
    options = TrainingOptions(texts.vocab_size, limit_alphabet=1000)

    def ours(method):
        return method(texts.counted("train", "metaspace"), texts.counted("validation", "metaspace"), options)

    shared = {"files": texts.files("train"), "vocab_size": texts.vocab_size}
    theirs = partial(peer, "parity", **shared, output=texts.folder / "peer.json", dev=texts.files("validation"))
    contenders = {"mergelab": partial(in_process, partial(ours, fit_parity_aware)), "ParityBpeTrainer": theirs}
    compare("Parity-aware BPE from text", contenders)
    theirs = partial(peer, "repeated_sweep", **shared, vectors=STANDARD_WEIGHTS)
    contenders = {"mergelab": partial(in_process, partial(ours, solve)), "six vectors by repeating text": theirs}
    compare("A whole solve from text", contenders)


if __name__ == "__main__":
    run_chosen(worst_cost, balancing_time, speed)
