"""Log probabilities from a user's own model, as parquet: one row for each document at each step."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mergelab.errors import InputError, listing
from mergelab.files import PathLike
from mergelab.studies.bias.occurrences import SPECIAL, Finder, StepScores, collect_scores
from mergelab.studies.bias.settings import WindowSpec

SCHEMA = pa.schema(
    {
        "document": pa.large_string(),
        "token_ids": pa.large_list(pa.int64()),
        "log_probs": pa.large_list(pa.float64()),
        "step": pa.int64(),
    }
)
ROUNDING = 1e-3  # how far above zero a log probability may be
COMPARED_TOKENS = 100_000
LEAST_AGREEMENT = 0.9  # rows may be cut from longer text, and then their ends encode differently


class ScoredDocument(NamedTuple):
    place: str  # the file and the row, for messages
    name: str
    step: int
    tokens: np.ndarray
    log_probs: np.ndarray


def _batches(path: PathLike) -> Iterator[pa.RecordBatch]:
    """The file's rows under SCHEMA. A file of one step may lack `step`."""
    try:
        with pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            spelled = {name.strip().casefold(): name for name in file.schema_arrow.names}
            for name in ("document", "token_ids", "log_probs"):
                if name not in spelled:
                    raise InputError(f"{path} has no column '{name}'. Rename one of {listing(spelled.values())}.")
            wanted = [spelled[name] for name in SCHEMA.names if name in spelled]
            for batch in file.iter_batches(256, columns=wanted, use_threads=False):
                columns = [batch[name] for name in wanted]
                if "step" not in spelled:
                    columns.append(pa.repeat(0, len(batch)))
                yield pa.record_batch(columns, names=SCHEMA.names).cast(SCHEMA)
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"{path} cannot be read as a parquet table with lists of numbers in token_ids and log_probs, and a whole "
            f"number in step: {error}"
        ) from None


def _documents(path: PathLike) -> Iterator[ScoredDocument]:
    rows = (row for batch in _batches(path) for row in zip(*batch.columns, strict=True))
    for number, row in enumerate(rows, 1):
        name, tokens, log_probs, step = row
        place = f"{path}, row {number}"
        if not all(cell.is_valid for cell in row) or tokens.values.null_count:
            raise InputError(f"{place}: a cell or a token id is null. Fill it, or leave the row out.")
        values = log_probs.values.to_numpy(zero_copy_only=False)  # a null becomes NaN, which stands for unknown
        yield ScoredDocument(place, name.as_py(), step.as_py(), tokens.values.to_numpy(), values)


def _checked(document: ScoredDocument, vocab_size: int, special_ids: Sequence[int]) -> ScoredDocument:
    """The document with SPECIAL for each special id, and with one log probability for each token."""
    place, _, _, tokens, log_probs = document
    if len(log_probs) == len(tokens) - 1:
        log_probs = np.concatenate([[np.nan], log_probs])
    if len(log_probs) != len(tokens):
        raise InputError(
            f"{place}: there are {len(tokens)} token ids and {len(log_probs)} log probabilities. "
            "Give one for each token, or for each but the first."
        )
    is_special = np.isin(tokens, special_ids)
    unknown_ids = tokens[~is_special & ((tokens < 0) | (tokens >= vocab_size))]
    if len(unknown_ids):
        raise InputError(
            f"{place}: id {unknown_ids[0]} is not among the model tokenizer's {vocab_size:,}. If it is a special "
            "token, list it in bias.special_ids. Otherwise set bias.cutoff to the size of your model's tokenizer."
        )
    log_probs = np.where(is_special, np.nan, log_probs)
    impossible = log_probs[(log_probs > ROUNDING) | np.isinf(log_probs)]
    if len(impossible):
        raise InputError(f"{place}: {impossible[0]:g} is no finite log probability. If these are losses, negate them.")
    return document._replace(tokens=np.where(is_special, SPECIAL, tokens), log_probs=log_probs)


def _check_same_documents(path: PathLike, names_by_step: Mapping[int, set[str]]) -> None:
    last = max(names_by_step)
    for step, names in sorted(names_by_step.items()):
        if differing := names ^ names_by_step[last]:
            raise InputError(
                f"{path}: document '{min(differing)}' is in only one of steps {step} and {last}. "
                "Score the same documents at every step."
            )


def _check_tokenizer(path: PathLike, rows: Sequence[np.ndarray], finder: Finder) -> None:
    """Ids from another tokenizer would give a plausible and meaningless estimate, so decode some and encode again."""
    given = np.concatenate(rows)
    given = given[given != SPECIAL]
    again = finder.tokenizer.encode_each(finder.text(row).decode() for row in rows).ids
    given_counts, again_counts = (np.bincount(ids, minlength=finder.size) for ids in (given, again))
    agreement = np.minimum(given_counts, again_counts).sum() / max(len(given), 1)
    if agreement < LEAST_AGREEMENT:
        raise InputError(
            f"{path}: decoded and encoded again, only {agreement:.0%} of the ids come back. They must come from this "
            f"study's counterfactual, cut to bias.cutoff ({finder.size:,})."
        )


def read_supplied(
    files: Sequence[PathLike], counterfactual: Path, spec: WindowSpec, special_ids: Sequence[int], scores: Path
) -> None:
    """Write the `scores` of the window's tokens, from the one parquet file in `files`."""
    (path,) = files
    finder = Finder(counterfactual, spec)
    by_step: defaultdict[int, StepScores] = defaultdict(StepScores)
    names_by_step: defaultdict[int, set[str]] = defaultdict(set)
    compared, room = [], COMPARED_TOKENS
    for document in _documents(path):
        place, name, step, tokens, log_probs = _checked(document, finder.size, special_ids)
        if name in names_by_step[step]:
            raise InputError(f"{place}: document '{name}' is repeated at step {step}. Name each row's text apart.")
        names_by_step[step].add(name)
        if room > 0:
            compared.append(tokens[:room])
            room -= len(tokens)
        occurrences, _ = finder.find(tokens)
        by_step[step].add(occurrences, log_probs, sample=tokens != SPECIAL)
    if not any(at_step.tokens for at_step in by_step.values()):
        raise InputError(f"{path} holds no log probabilities. Fill it.")
    _check_same_documents(path, names_by_step)
    _check_tokenizer(path, compared, finder)
    collect_scores(finder, by_step).save(scores)
