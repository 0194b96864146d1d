"""`mergelab encode` beside gigatoken, from JSON lines to ids on disk, as whole processes. Also one short sentence."""

import shutil
import timeit
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import texts
from harness import MERGELAB, PEERS, SCRATCH, THREADS, Timing, compare, run_chosen, whole_process

import mergelab

FOLDER = SCRATCH / "encoding"
METHODS = ("bpe", "fewest", "unigram", "superword")
GIGATOKEN = """import sys, awkward, gigatoken, numpy
tokenizer, text, out = sys.argv[1:]
ids = gigatoken.Tokenizer.from_json(open(tokenizer, "rb").read()).encode_files(gigatoken.JsonlFileSource([text]))
numpy.save(out, awkward.to_numpy(awkward.flatten(ids)).astype(numpy.uint16))
"""


def _trained(text: Path, method: str) -> Path:
    """32,000 tokens under the default design."""
    folder = FOLDER / f"{text.stem}-{method}"
    if not folder.is_dir():
        mergelab.train(text, method=method).save(folder)
    return folder / "tokenizer.json"


def _ours(tokenizer: Path, text: Path) -> Timing:
    out = FOLDER / f"shards-{tokenizer.parent.name.rpartition('-')[2]}"
    shutil.rmtree(out, ignore_errors=True)
    return whole_process([MERGELAB, "encode", tokenizer, text, "--out", out, "--threads", THREADS])


def _gigatoken(tokenizer: Path, text: Path) -> Timing:
    (FOLDER / "peer.npy").unlink(missing_ok=True)
    return whole_process([PEERS, "-c", GIGATOKEN, tokenizer, text, FOLDER / "peer.npy"])


def _beside_gigatoken(training: Path, text: Path, methods: tuple[str, ...] = METHODS) -> None:
    ours = {method: partial(_ours, _trained(training, method), text) for method in methods}
    for encode in ours.values():
        encode()  # compiles its kernels
    peer = {"gigatoken, bpe": partial(_gigatoken, _trained(training, "bpe"), text)}
    compare(text.name, peer | ours)
    for alone in (peer, {"bpe": ours["bpe"]}):  # fresh memory can then be cheaper, and gigatoken needs much
        compare("Each run straight after the last", alone)
    ids = np.concatenate([np.load(shard) for shard in sorted(FOLDER.glob("shards-bpe/tokens-*.npy"))])
    print(f"  the {len(ids):,} ids are {'' if np.array_equal(ids, np.load(FOLDER / 'peer.npy')) else 'NOT '}the same")


def english() -> None:
    _beside_gigatoken(texts.english(), texts.json_lines(texts.grown_english(500), 500))


def many_words() -> None:
    _beside_gigatoken(texts.english(), texts.json_lines(texts.grown_english(500, many_words=True), 500))


def indic() -> None:
    _beside_gigatoken(texts.indic(), texts.json_lines(texts.indic(), 500))


def code() -> None:
    _beside_gigatoken(texts.code(20), texts.json_lines(texts.code(500), 500))


def japanese() -> None:
    _beside_gigatoken(texts.japanese(), texts.json_lines(texts.spliced_japanese(100), 100), ("bpe",))


def memory() -> None:
    """The larger text is ten links to the smaller, which has more distinct words than the table holds."""
    tokenizer, text = _trained(texts.english(), "bpe"), texts.json_lines(texts.grown_english(500, many_words=True), 500)
    with TemporaryDirectory(dir=SCRATCH) as links:
        for number in range(10):
            Path(links, f"{number}.jsonl").hardlink_to(text)
        for size, files in (("500 MB", text), ("5 GB", Path(links))):
            print(f"Memory on {size}: {_ours(tokenizer, files).peak_mb:.0f} MB", flush=True)


def sentence() -> None:
    tokenizer = mergelab.load_tokenizer(_trained(texts.english(), "bpe"))
    lines = [line[:60] for line in texts.english().read_text().splitlines() if len(line) > 60][:20_000]
    print("Microseconds for 60 characters: text that is new, and the same text again")
    for name, encode in {"mergelab": tokenizer.encode, "tokenizers": tokenizer.library_encoder().encode}.items():
        again = min(timeit.repeat(partial(encode, lines[0]), number=1000, repeat=5)) * 1e3
        new = timeit.timeit(partial(list, map(encode, lines)), number=1) / len(lines) * 1e6
        print(f"  {name:<34}{new:9.1f}{again:9.1f}")


if __name__ == "__main__":
    run_chosen(english, many_words, indic, code, japanese, memory, sentence)
