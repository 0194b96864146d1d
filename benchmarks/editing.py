"""Extending GPT-2 by 4,000 tokens on 100 MB, beside bpe-continue. Whole commands are timed.

python benchmarks/editing.py [indic] [english] [pruning] [bases_indic] [bases_english]
"""

import json
from functools import partial
from pathlib import Path

import texts
from harness import MERGELAB, PEERS, SCRATCH, THREADS, compare, run_chosen, whole_process

from mergelab.counting.patterns import LLAMA3
from mergelab.files import write_json
from mergelab.tokenizer.loading import open_tokenizer

ADD = 4000


def _saved(model: str) -> Path:
    folder = SCRATCH / model.partition("/")[2]
    if not (folder / "tokenizer.json").is_file():
        open_tokenizer(f"hf:{model}").save(folder)
    return folder / "tokenizer.json"


def _gpt2() -> Path:
    return _saved("openai-community/gpt2")


def _split(pattern: str, behavior: str = "Isolated", invert: bool = False) -> dict[str, object]:
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": behavior, "invert": invert}


def _with_steps(name: str, source: Path, **parts: object) -> Path:
    path = SCRATCH / f"{name}.json"
    write_json(path, json.loads(source.read_bytes()) | parts)
    return path


def _other_bases() -> dict[str, Path]:
    """Real Unigram and WordPiece bases, and the steps of other models before GPT-2's vocabulary or one trained here."""
    spelling = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": False}
    words = r"[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+| ?[\p{P}\p{S}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    steps = {
        "DeepSeek": [_split(r"\p{N}{1,3}"), _split("[一-龥぀-ゟ゠-ヿ]+"), _split(words), spelling],
        "Phi-4": [_split(LLAMA3, "Removed", invert=True), spelling],
        "Falcon": [
            {"type": "Punctuation", "behavior": "Contiguous"},
            spelling | {"use_regex": True},
            {"type": "Digits", "individual_digits": False},
            _split("[0-9][0-9][0-9]"),
        ],
    }
    bases = {
        name: _with_steps(name, _gpt2(), pre_tokenizer={"type": "Sequence", "pretokenizers": each})
        for name, each in steps.items()
    }
    t5 = _saved("google-t5/t5-small")
    characters = SCRATCH / "character-bpe"
    whole_process(
        [MERGELAB, "train", texts.english(), "--design", "metaspace", "--vocab-size", 32000, "--out", characters]
    )
    rules = json.loads(t5.read_bytes())["normalizer"]
    bases["NLLB"] = _with_steps("NLLB", characters / "tokenizer.json", normalizer=rules)
    return bases | {
        "T5": t5,
        "XLM-R": _saved("FacebookAI/xlm-roberta-base"),
        "BERT": _saved("google-bert/bert-base-cased"),
    }


def _ours(action: str, text: Path, *options: object, base: Path | None = None) -> list[object]:
    return [MERGELAB, action, base or _gpt2(), text, *options, "--threads", THREADS, "--out", SCRATCH / "edited"]


def _extending(text: Path) -> None:
    """Under --keep-pattern both learn from the same pre-tokens. Our times include the held-out measurement."""
    theirs = [PEERS.with_name("bpe-continue"), _gpt2(), SCRATCH / "continued.json", text, "--vocab-size", 50257 + ADD]
    compare(
        f"Extending on {text.name}, {text.stat().st_size / 1e6:.0f} MB",
        {
            "mergelab extend": lambda: whole_process(_ours("extend", text, "--add", ADD)),
            "with --keep-pattern": lambda: whole_process(_ours("extend", text, "--add", ADD, "--keep-pattern")),
            "bpe-continue": lambda: whole_process(theirs),
        },
    )


def indic() -> None:
    _extending(texts.indic())


def english() -> None:
    _extending(texts.grown_english(100))


def pruning() -> None:
    text = texts.grown_english(100)
    command = _ours("prune", text, "--vocab-size", 20000)
    compare(f"Pruning to 20,000 tokens on {text.name}", {"mergelab prune": lambda: whole_process(command)})


def _every_base(text: Path) -> None:
    bases = {"GPT-2": _gpt2(), **_other_bases()}
    for action, options in {"extend": ("--add", ADD), "prune": ("--vocab-size", 20000)}.items():
        commands = {name: _ours(action, text, *options, base=base) for name, base in bases.items()}
        if action == "extend":
            del commands["BERT"]
        compare(f"{action} on {text.name}", {name: partial(whole_process, each) for name, each in commands.items()})


def bases_indic() -> None:
    _every_base(texts.indic())


def bases_english() -> None:
    _every_base(texts.grown_english(100))


if __name__ == "__main__":
    run_chosen(indic, english, pruning, bases_indic, bases_english)
