"""Checking a SentencePiece model's formats on held-out lines."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from pathlib import Path

from sentencepiece import SentencePieceProcessor

from mergelab.corpus.store import Corpus
from mergelab.errors import InputError
from mergelab.files import read_json
from mergelab.settings import SplitSettings
from mergelab.studies.sentencepiece.findings import Findings, RoundTrip
from mergelab.studies.shared.findings import TrainingSummary
from mergelab.tokenizer.json_encoder import Library
from mergelab.tokenizer.sentencepiece_export import SPACE

LINES_AT_ONCE = 2000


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


def round_trip(model: Path, tokenizer_json: Path | None, lines: Iterable[str], threads: int = 1) -> RoundTrip:
    """How many lines come back exactly from each format, and on how many the two give the same ids."""
    processor = SentencePieceProcessor(model_proto=model.read_bytes(), num_threads=threads)
    converted = Library(read_json(tokenizer_json)) if tokenizer_json else None
    count, tokens, unknown, same_ids = 0, 0, 0, 0
    inexact: Counter[str] = Counter()
    for batch in _batches(lines):
        all_ids = processor.Encode(batch)
        decoded = [processor.Decode(all_ids)]  # by format
        if converted:
            flat, offsets = converted.encode_each(batch)
            converted_ids = [flat[start:end].tolist() for start, end in pairwise(offsets)]
            same_ids += sum(ours == theirs for ours, theirs in zip(all_ids, converted_ids, strict=True))
            decoded.append([converted.decode(ids, skip_special_tokens=True) for ids in converted_ids])
        for line, ids, *texts in zip(batch, all_ids, *decoded, strict=True):
            count += 1
            tokens += len(ids)
            unknown += ids.count(processor.unk_id())
            if set(texts) != {line}:
                inexact[_cause(processor, line, ids)] += 1
    if not count:
        raise InputError("the test split has no text in the model's languages. Change 'split', or write 'split: none'.")
    return RoundTrip(
        lines=count,
        exact=count - inexact.total(),
        exact_share=1 - inexact.total() / count,
        inexact_by_cause=dict(sorted(inexact.items())),
        same_ids_in_both_formats=same_ids if converted else None,
        tokens=tokens,
        unknown_tokens=unknown,
    )


def check_model(
    corpus: Path,
    split: Path,
    overlap: Path | None,
    model: Path,
    summary: Path,
    corpus_name: str,
    split_settings: SplitSettings | None,
    languages: list[str] | None,
    threads: int,
) -> Findings:
    """`overlap` is None where nothing is held out."""
    trained = TrainingSummary.read(summary)
    check = None
    if overlap:
        lines = (line.text for line in Corpus(corpus, split, "test", languages).lines())
        tokenizer_json = None if trained.no_tokenizer_json_because else model.with_name("tokenizer.json")
        check = round_trip(model, tokenizer_json, lines, threads)
    return Findings(
        **dict(trained),
        corpus=corpus_name,
        split=split_settings,
        languages=languages,
        round_trip=check,
        heldout_overlap=read_json(overlap) if overlap else None,
    )
