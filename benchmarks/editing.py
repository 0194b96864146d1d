"""Extending GPT-2 by 4,000 tokens on 100 MB, beside bpe-continue. Whole commands are timed.

python benchmarks/editing.py [indic] [english] [pruning]
"""

from pathlib import Path

import texts
from harness import MERGELAB, PEERS, SCRATCH, THREADS, compare, run_chosen, whole_process

from mergelab.tokenizer.loading import open_tokenizer

ADD = 4000


def _gpt2() -> Path:
    folder = SCRATCH / "gpt2"
    if not (folder / "tokenizer.json").is_file():
        open_tokenizer("hf:openai-community/gpt2").save(folder)
    return folder / "tokenizer.json"


def _ours(action: str, text: Path, *options: object) -> list[object]:
    return [MERGELAB, action, _gpt2(), text, *options, "--threads", THREADS, "--out", SCRATCH / "edited"]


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


if __name__ == "__main__":
    run_chosen(indic, english, pruning)
