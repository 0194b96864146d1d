"""The studies' own work: the sweep, aligned fits, window counts, and Snakemake's share."""

import shutil
import sysconfig
from functools import partial
from typing import Any

import numpy as np
import texts
import tokenizers
from harness import (
    DATA,
    ROOT,
    SCRATCH,
    SNAKEMAKE,
    THREADS,
    Timing,
    compare,
    in_process,
    peer,
    run_chosen,
    whole_process,
)

import mergelab
from mergelab.files import write_json
from mergelab.studies.fairness.settings import STANDARD_WEIGHTS
from mergelab.studies.shared.window.tokens import replayed_frequencies, replayed_window, window_at, window_frequencies
from mergelab.studies.window.segmenting import segment_dictionary
from mergelab.studies.window.settings import MorfessorSettings
from mergelab.trainers.bpe.replay import Replay
from mergelab.trainers.bpe.training import train_aligned

LANGUAGES = ["bn", "hi", "te", "mr"]


def sweep() -> None:
    files, results = list(map(texts.indic, LANGUAGES)), SCRATCH / "sweep"

    def ours() -> None:
        counts = [mergelab.count_files(file, "metaspace", threads=THREADS) for file in files]
        for weights in STANDARD_WEIGHTS:
            mergelab.train_bpe(mergelab.add_dictionaries(counts, weights), 10_000, 2, 1000).merge_strings()

    def whole_run() -> Timing:
        shutil.rmtree(results, ignore_errors=True)
        study = ["-s", ROOT / "Snakefile", "--configfile", ROOT / "workflow/studies/bible-sweep.yaml"]
        return whole_process([*SNAKEMAKE, *study, "--config", f"data={DATA}", "results=sweep", "split=none"], SCRATCH)

    repeating = partial(peer, "repeated_sweep", files=files, vectors=STANDARD_WEIGHTS, vocab_size=10_000)
    contenders = {
        "in process": partial(in_process, ours),
        "snakemake, with the report": whole_run,
        "tokenizers": repeating,
    }
    compare(f"Six weight vectors on {sum(file.stat().st_size for file in files) / 1e6:.0f} MB", contenders)


def aligned() -> None:
    dictionary = mergelab.count_files(texts.grown_english(71), "gpt2").sorted()
    share = segment_dictionary(dictionary, SCRATCH / "morphemes.npy", None, MorfessorSettings()).share_of_types
    morphemes = np.load(SCRATCH / "morphemes.npy")
    contenders = {"plain": partial(in_process, partial(mergelab.train_bpe, dictionary, 55_456))}
    for name, settings in {"m050": (50, False), "m100": (100, False), "mi100": (100, True)}.items():
        contenders[name] = partial(in_process, partial(train_aligned, dictionary, morphemes, 55_456, *settings))
    compare(f"55,200 merges over {len(dictionary):,} types, {share:.0%} of them segmented", contenders)


def window() -> None:
    dictionary = mergelab.count_files(texts.grown_english(71), "gpt2").sorted()
    counterfactual = mergelab.train_bpe(dictionary, 131_072)
    words = [raw.decode() for raw in dictionary.types()]
    files = [vocabulary.to_json() for vocabulary in (counterfactual.truncated(50_256), counterfactual)]

    def ours() -> Any:
        replay = Replay(dictionary, counterfactual)
        return replayed_frequencies(replay, replayed_window(replay, 50_256, 5000))

    def imported() -> Any:
        return window_frequencies(counterfactual, dictionary, window_at(counterfactual, dictionary, 50_256, 5000))

    def encoding_twice() -> Timing:
        """Loading is not timed. Each round loads afresh, as the library remembers the words it has seen."""
        loaded = [tokenizers.Tokenizer.from_str(file).compile() for file in files]
        return in_process(lambda: [tokenizer.encode_batch(words) for tokenizer in loaded])

    contenders = {
        "mergelab": partial(in_process, ours),
        "mergelab, as for an imported pair": partial(in_process, imported),
        "tokenizers 1.x, encoding only": encoding_twice,
    }
    compare(f"Both sides of a window over {len(dictionary):,} types", contenders)


def grid_config() -> dict[str, Any]:
    """24 tokenizers for NTREX's 17 languages and the modules at the top of Python's standard library."""
    news = {"path": f"{DATA}/ntrex128/newstest2019-*.{{lang}}.txt", "topics": f"{DATA}/ntrex128/DOCUMENT_IDS.tsv"}
    code = {"path": f"{sysconfig.get_path('stdlib')}/*.py", "lang": "code"}
    kinds = {"method": ["bpe", "fewest", "unigram", "superword"], "design": ["qwen35", "multilingual"]}
    recipe = {"corpus": "text", **kinds, "vocab_size": [8000, 16000, 32000], "special_tokens": {"eos": "</s>"}}
    choice = {"corpus": "text", "tokenizers": ["grid"], "weights": "equal"}
    return {"corpora": {"text": [news, code]}, "tokenizers": {"grid": recipe}, "compare": choice}


def grid() -> None:
    folder = SCRATCH / "grid"
    shutil.rmtree(folder, ignore_errors=True)
    write_json(folder / "config.yaml", grid_config())
    seconds = whole_process([*SNAKEMAKE, "-s", ROOT / "Snakefile"], folder).seconds
    print(f"A grid of 24 from nothing: {seconds:.0f} s. {mergelab.load_study(folder / 'results').recommended}")


def nothing_to_do() -> None:
    folder = SCRATCH / "default-study"  # Snakemake would take a folder named `default` for a profile
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "Snakefile").write_text("")
    default = [*SNAKEMAKE, "-s", ROOT / "Snakefile", "--configfile", ROOT / "config.yaml"]
    shutil.rmtree(folder / "results", ignore_errors=True)
    print(f"The default study from nothing: {whole_process(default, folder).seconds:.0f} s")
    contenders = {"the default study": default, "an empty Snakefile": SNAKEMAKE}
    compare("Nothing to do", {name: partial(whole_process, run, folder) for name, run in contenders.items()}, 7)


if __name__ == "__main__":
    run_chosen(sweep, aligned, window, grid, nothing_to_do)
