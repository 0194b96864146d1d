"""The solved generalist and our parity-aware BPE against ParityBpeTrainer of tokenizers 0.23.3."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tokenizers
from harness import DATA, ROOT, SCRATCH, compare, in_process, peer, run_chosen

import mergelab
from mergelab.corpus.preparing import prepare_corpus
from mergelab.corpus.splitting import split_corpus
from mergelab.corpus.store import PARTS, Corpus
from mergelab.counting.units import count_units
from mergelab.pipeline.loading import load_config
from mergelab.studies.fairness.fitting import Size, fit_parity_aware
from mergelab.studies.fairness.preparing import prepare_text
from mergelab.studies.fairness.settings import STANDARD_LANGUAGES, STANDARD_WEIGHTS
from mergelab.studies.fairness.solving import solve
from mergelab.studies.fairness.texts import Counted, text_path

FOLDER = SCRATCH / "fairness"
SIZE = Size(10_000, 1000)
Files = dict[str, list[Path]]


def _texts(study: str, languages: list[str], seed: int) -> Files:
    """Each part's text files, as the pipeline makes them."""
    config: Any = load_config([ROOT / f"workflow/studies/{study}.yaml"], {"data": str(DATA)})
    corpus, split = FOLDER / "corpus.parquet", FOLDER / "split.parquet"
    prepare_corpus(study, config.corpora[config.fairness.corpus], {}, corpus, FOLDER / "summary.json")
    split_corpus(study, corpus, split, {"seed": seed, "train": 0.6, "validation": 0.2})
    for part in PARTS:
        prepare_text(Corpus(corpus, split, part), FOLDER / part, 1, study, languages, "metaspace", None)
    return {part: [text_path(FOLDER / part, lang) for lang in languages] for part in PARTS}


def _counted(files: list[Path]) -> Counted:
    units = np.array([count_units(file.read_bytes()) for file in files])
    return Counted([file.stem for file in files], [mergelab.count_files(file, "metaspace") for file in files], units)


def _ours(method: Any, files: Files) -> Any:
    return method(_counted(files["train"]), _counted(files["validation"]), SIZE)


def _equal_units(files: list[Path]) -> list[Path]:
    """Each text cut to the units of the shortest, so that evening out tokens evens out fertility."""
    fewest = min(count_units(file.read_bytes()) for file in files)
    for file in files:
        words = file.read_bytes().split(b" ")
        kept = np.searchsorted(np.cumsum(list(map(count_units, words))), fewest, "right")
        file.with_suffix(".cut").write_bytes(b" ".join(words[:kept]))
    return [file.with_suffix(".cut") for file in files]


def _theirs(files: Files, **guide: Any) -> str:
    peer("parity", files=files["train"], vocab_size=SIZE.vocab_size, output=FOLDER / "peer.json", **guide)
    return (FOLDER / "peer.json").read_text()


def _test_figures(tokenizer: str, files: Files) -> list[float]:
    encode = tokenizers.Tokenizer.from_str(tokenizer).compile().encode
    fertility = [len(encode(file.read_text()).ids) / count_units(file.read_bytes()) for file in files["test"]]
    return [np.ptp(fertility), max(fertility), np.mean(fertility)]


def _evenness(study: str, languages: list[str], seeds: range) -> None:
    figures: dict[str, list[list[float]]] = {}
    for seed in seeds:
        files = _texts(study, languages, seed)
        characters_a_unit = [len(file.read_text()) / count_units(file.read_bytes()) for file in files["train"]]
        trained = {
            "generalist_solved": _ours(solve, files).vocabulary.to_json(),
            "parity_aware": _ours(fit_parity_aware, files).to_json(),
            "ParityBpeTrainer, parallel dev": _theirs(files, dev=files["validation"]),
            "ParityBpeTrainer, ratio": _theirs(files, ratio=characters_a_unit),
            "ParityBpeTrainer, equal-unit dev": _theirs(files, dev=_equal_units(files["validation"])),
        }
        for name, tokenizer in trained.items():
            figures.setdefault(name, []).append(_test_figures(tokenizer, files))
    print(
        f"{study} ({' '.join(languages)}), seeds {seeds[0]} to {seeds[-1]}: mean test spread, worst and mean fertility"
    )
    for name, rows in figures.items():
        print(f"  {name:<36}" + "".join(f"{value:8.4f}" for value in np.mean(rows, axis=0)), flush=True)


def evenness() -> None:
    _evenness("fairness", STANDARD_LANGUAGES, range(5))
    _evenness("fairness", STANDARD_LANGUAGES, range(5, 10))
    _evenness("flores-13", ["en", "bn", "ta", "gu", "ml"], range(5))


def speed() -> None:
    files = _texts("fairness", STANDARD_LANGUAGES, 0)
    shared = {"files": files["train"], "vocab_size": SIZE.vocab_size}
    theirs = partial(peer, "parity", **shared, output=FOLDER / "peer.json", dev=files["validation"])
    ours = partial(in_process, partial(_ours, fit_parity_aware, files))
    compare("Parity-aware BPE from text", {"mergelab": ours, "ParityBpeTrainer": theirs})
    theirs = partial(peer, "repeated_sweep", **shared, vectors=STANDARD_WEIGHTS)
    ours = partial(in_process, partial(_ours, solve, files))
    compare("A whole solve from text", {"mergelab": ours, "six vectors by repeating text": theirs})


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    run_chosen(evenness, speed)
