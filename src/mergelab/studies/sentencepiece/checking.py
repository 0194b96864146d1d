"""The SentencePiece study: training a model, and checking its two formats on held-out lines."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any

from sentencepiece import SentencePieceProcessor

from mergelab.corpus.store import Corpus
from mergelab.errors import InputError, listing
from mergelab.files import PathLike, read_json, write_json
from mergelab.tokenizer.sentencepiece_export import SPACE, save_model
from mergelab.trainers.sentencepiece.settings import TrainingSettings
from mergelab.trainers.sentencepiece.training import train_on_lines

LINES_AT_ONCE = 2000


def train_and_save(corpus: Corpus, settings: TrainingSettings, folder: PathLike, summary: PathLike) -> None:
    trained = train_on_lines(corpus.select("train").line_batches(), settings)
    present = trained.sentences.read_by_language
    if missing := [lang for lang in corpus.languages or () if lang not in present]:
        raise InputError(
            f"the train split has no text in {listing(missing)}, only in {listing(present, 30)}. "
            "Correct sentencepiece.languages, or change the split."
        )
    save_model(trained.model, folder)
    write_json(
        summary,
        {
            "model_type": settings.model_type,
            "vocab": settings.vocab_size,
            "settings": settings.model_dump(),
            "sentences": asdict(trained.sentences),
            "model_bytes": len(trained.model),
            "model_sha256": hashlib.sha256(trained.model).hexdigest(),
        },
    )


def _batches(lines: Iterable[str]) -> Iterator[list[str]]:
    remaining = iter(lines)
    while batch := list(islice(remaining, LINES_AT_ONCE)):
        yield batch


def _cause(processor: SentencePieceProcessor, line: str, ids: list[int]) -> str:
    """Why a line does not come back."""
    if SPACE in line:
        return "literal_space_mark"
    if processor.unk_id() in ids:
        return "unknown_character"
    return "normalised" if processor.Normalize(line).replace(SPACE, " ") not in (line, f" {line}") else "other"


def round_trip(folder: PathLike, lines: Iterable[str], threads: int = 1) -> dict[str, Any]:
    """How many lines come back exactly from both formats, and on how many those give the same ids."""
    import tokenizers

    processor = SentencePieceProcessor(model_proto=Path(folder, "tokenizer.model").read_bytes(), num_threads=threads)
    converted = tokenizers.Tokenizer.from_file(Path(folder, "tokenizer.json")).compile()
    count = tokens = unknown = same_ids = 0
    inexact: Counter[str] = Counter()
    for batch in _batches(lines):
        all_ids = processor.Encode(batch)
        encodings = converted.encode_batch(batch, encode_special_tokens=True)
        for line, ids, text, encoding in zip(batch, all_ids, processor.Decode(all_ids), encodings, strict=True):
            count += 1
            tokens += len(ids)
            unknown += ids.count(processor.unk_id())
            same_ids += ids == encoding.ids
            if not line == text == converted.decode(encoding):
                inexact[_cause(processor, line, ids)] += 1
    if not count:
        raise InputError("the test split has no text in the model's languages. Change 'split', or write 'split: none'.")
    return {
        "lines": count,
        "exact": count - inexact.total(),
        "exact_share": 1 - inexact.total() / count,
        "inexact_by_cause": dict(sorted(inexact.items())),
        "same_ids_in_both_formats": same_ids,
        "tokens": tokens,
        "unknown_tokens": unknown,
    }


def model_findings(
    corpus: Corpus, folder: PathLike, summary: PathLike, overlap: PathLike | None, threads: int
) -> dict[str, Any]:
    """`overlap` is None where nothing is held out."""
    findings = read_json(summary)
    if overlap:
        findings["round_trip"] = round_trip(folder, (line.text for line in corpus.select("test").lines()), threads)
        findings["heldout_overlap"] = read_json(overlap)
    return findings
