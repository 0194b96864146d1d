"""The balanced tokenizer against plain BPE and ParityBpeTrainer of tokenizers 0.23.3, and the time that it takes.

In the environment, CASES chooses some of the corpora in fairness_cases.py, and SEEDS the number of splits. The peer's
fits are kept between runs.
"""

import json
import os
import random
import subprocess
from functools import partial
from itertools import cycle

import numpy as np
from fairness_cases import CASES, Prepared, prepared
from harness import PEERS, ROOT, compare, in_process, peer, run_chosen

import mergelab
from mergelab.corpus.store import Corpus
from mergelab.counting.patterns import DEFAULT_DESIGN
from mergelab.studies.fairness.settings import STANDARD_WEIGHTS
from mergelab.studies.fairness.training import fit_parity_aware, solve
from mergelab.tokenizer.loading import load_tokenizer
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.balancing.costs import each_alone
from mergelab.trainers.balancing.search import train_balanced
from mergelab.trainers.balancing.validation import Line, ValidationText, unseen_validation
from mergelab.trainers.methods import train
from mergelab.trainers.options import TrainingOptions, TrainingText

SEEDS = range(int(os.environ.get("SEEDS", 5)))
DEV_TOKENS = 100_000


def _inputs(texts: Prepared) -> tuple[TrainingText, ValidationText, TrainingOptions]:
    """As a recipe has them, with the default design."""
    validation = unseen_validation(Corpus(texts.corpus, texts.split), texts.languages)
    counts = list(map(mergelab.count_texts, texts.documents("train")))
    return TrainingText(counts), validation, TrainingOptions(texts.vocab_size)


def _tokens(tokenizer: Tokenizer, documents: list[str]) -> int:
    return len(tokenizer.encode_each(documents).ids)


def _of_equal_cost(lines: list[Line], alone: Tokenizer) -> list[str]:
    """Lines that take DEV_TOKENS under a language's own tokenizer. To even out their tokens is to even out overhead."""
    shuffled = [(line.text + line.end).decode() for line in random.Random(0).sample(lines, len(lines))]
    counted = cycle((line, _tokens(alone, [line])) for line in shuffled)
    taken, left = [], DEV_TOKENS
    while left > 0:
        line, tokens = next(counted)
        taken.append(line)
        left -= tokens
    return taken


def _peer_at_its_best(texts: Prepared, like: Tokenizer, dev: list[list[str]]) -> Tokenizer:
    """With the pre-tokenizer and alphabet of `like`, and with validation text whose tokens are the cost."""
    output = texts.folder / f"peer-{DEFAULT_DESIGN}.json"
    if not output.is_file():
        (texts.folder / "documents.json").write_text(json.dumps([texts.documents("train"), dev]))
        like.save(texts.folder / "like")
        request = {"like": texts.folder / "like/tokenizer.json", "documents": texts.folder / "documents.json"}
        request |= {"vocab_size": texts.vocab_size, "output": output}
        subprocess.run([PEERS, ROOT / "benchmarks/parity_peer.py", json.dumps(request, default=str)], check=True)
    return load_tokenizer(output)


def _test_costs(texts: Prepared) -> tuple[str, dict[str, np.ndarray]]:
    """The kind of cost, and each contender's cost in each language."""
    text, validation, options = _inputs(texts)
    balanced = train_balanced("bpe", text, validation, options)
    tests = texts.documents("test")
    if balanced.fit.cost == "tokens_per_line":
        denominators = [sum(bool(line) for document in test for line in document.split("\n")) for test in tests]
        dev = [list(map(bytes.decode, validation.documents(lang))) for lang in texts.languages]
    else:
        alone = [train("bpe", own, options) for own in each_alone(text)]
        denominators = list(map(_tokens, alone, tests))
        dev = list(map(_of_equal_cost, validation.lines.values(), alone))
    contenders = {
        "balanced": balanced.tokenizer,
        "plain BPE": balanced.plain,
        "ParityBpeTrainer": _peer_at_its_best(texts, balanced.tokenizer, dev),
    }
    costs = {
        name: np.array([_tokens(each, test) for test in tests]) / denominators for name, each in contenders.items()
    }
    return balanced.fit.cost, costs


def worst_cost() -> None:
    """The mean over the seeds of the worst and the mean test cost, and the worst's paired difference from ours."""
    for case in os.environ.get("CASES", " ".join(CASES)).split():
        kinds, runs = zip(*(_test_costs(prepared(case, seed)) for seed in SEEDS), strict=True)
        print(f"{case} ({'; '.join(dict.fromkeys(kinds))}), {len(SEEDS)} seeds")
        ours = np.array([run["balanced"].max() for run in runs])
        for name in runs[0]:
            costs = np.array([run[name] for run in runs])
            gaps = ours / costs.max(axis=1) - 1
            error = gaps.std(ddof=1) / len(gaps) ** 0.5 if len(gaps) > 1 else np.nan
            figures = f"worst {costs.max(axis=1).mean():8.3f}  mean {costs.mean():8.3f}"
            print(f"  {name:<18}{figures}  ours {gaps.mean():+7.2%} (standard error {error:.2%})", flush=True)


def balancing_time() -> None:
    """From word counts, on code and seven languages."""
    text, validation, options = _inputs(prepared("unequal", 0))
    contenders = {
        "one plain fit": lambda: train("bpe", text, options),
        "balancing": lambda: train_balanced("bpe", text, validation, options),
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
