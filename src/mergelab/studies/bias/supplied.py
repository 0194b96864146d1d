"""Log probabilities from a user's own model, as parquet: one row for each document at each step."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mergelab.errors import InputError, listing
from mergelab.files import PathLike
from mergelab.studies.bias.encoding import encoder
from mergelab.studies.bias.occurrences import SPECIAL, Finder, Tally, collect_scores
from mergelab.studies.bias.outcomes import Scores
from mergelab.tokenizer.vocabulary import Vocabulary

COLUMNS = ["document", "token_ids", "log_probs", "step"]  # a file of one step may lack the last
TYPES = [pa.large_string(), pa.large_list(pa.int64()), pa.large_list(pa.float64()), pa.int64()]
ROUNDING = 1e-3  # how far above zero a log probability may be
COMPARED_TOKENS = 100_000
LEAST_AGREEMENT = 0.9  # rows may be cut from longer text, and then their ends encode differently


def _rows(path: PathLike) -> Iterator[tuple[Any, ...]]:
    try:
        with pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            header = {name.strip().casefold(): name for name in file.schema_arrow.names}
            if missing := [name for name in COLUMNS[:-1] if name not in header]:
                raise InputError(f"{path} has no column '{missing[0]}'. Rename one of {listing(header.values())}.")
            names = [header[name] for name in COLUMNS if name in header]
            for batch in file.iter_batches(256, columns=names, use_threads=False):
                columns = [batch[name].cast(kind) for name, kind in zip(names, TYPES, strict=False)]
                yield from zip(*columns, *[[pa.scalar(0)] * len(batch)] * (len(COLUMNS) - len(names)), strict=True)
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"{path} cannot be read as a parquet table with lists of numbers in token_ids and log_probs, and a whole "
            f"number in step: {error}"
        ) from None


def _checked(row: Sequence[Any], place: str, cutoff: int, special_ids: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """A row's tokens, and one log probability for each."""
    if not all(cell.is_valid for cell in row) or row[1].values.null_count:
        raise InputError(f"{place}: a cell or a token id is null. Fill it, or leave the row out.")
    tokens, log_probs = row[1].values.to_numpy(), row[2].values.to_numpy(zero_copy_only=False)
    if len(log_probs) == len(tokens) - 1:
        log_probs = np.concatenate([[np.nan], log_probs])
    if len(log_probs) != len(tokens):
        raise InputError(
            f"{place}: there are {len(tokens)} token ids and {len(log_probs)} log probabilities. "
            "Give one for each token, or for each but the first."
        )
    is_special = np.isin(tokens, special_ids)
    if len(strange := tokens[~is_special & ((tokens < 0) | (tokens >= cutoff))]):
        raise InputError(
            f"{place}: id {strange[0]} is not among the model tokenizer's {cutoff:,}. If it is a special token, list "
            "it in bias.special_ids. Otherwise set bias.cutoff to the size of your model's tokenizer."
        )
    log_probs = np.where(is_special, np.nan, log_probs)
    if len(impossible := log_probs[(log_probs > ROUNDING) | np.isinf(log_probs)]):
        raise InputError(f"{place}: {impossible[0]:g} is no finite log probability. If these are losses, negate them.")
    return np.where(is_special, SPECIAL, tokens), log_probs


def _check_tokenizer(path: PathLike, rows: Sequence[np.ndarray], finder: Finder, model: Vocabulary) -> None:
    """Ids from another tokenizer would give a plausible and meaningless estimate, so decode some and encode again."""
    tokenizer = encoder(model)
    given = np.concatenate(rows)
    again = [token for row in rows for token in tokenizer.encode(finder.text(row).decode()).ids]
    counts = [np.bincount(tokens, minlength=len(model)) for tokens in (given[given != SPECIAL], np.array(again, int))]
    if (agreement := np.minimum(*counts).sum() / max(counts[0].sum(), 1)) < LEAST_AGREEMENT:
        raise InputError(
            f"{path}: decoded and encoded again, only {agreement:.0%} of the ids come back. They must come from this "
            f"study's counterfactual, cut to bias.cutoff ({len(model):,})."
        )


def read_supplied(path: PathLike, finder: Finder, model: Vocabulary, special_ids: Sequence[int]) -> Scores:
    tallies: defaultdict[int, Tally] = defaultdict(Tally)
    documents: defaultdict[int, set[str]] = defaultdict(set)
    compared, room = [], COMPARED_TOKENS
    for number, row in enumerate(_rows(path), 1):
        place = f"{path}, row {number}"
        tokens, log_probs = _checked(row, place, len(model), special_ids)
        document, step = row[0].as_py(), row[3].as_py()
        if document in documents[step]:
            raise InputError(f"{place}: document '{document}' is repeated at step {step}. Name each row's text apart.")
        documents[step].add(document)
        if room > 0:
            compared.append(tokens[:room])
            room -= len(tokens)
        tallies[step].add(finder.find(tokens)[0], log_probs, tokens != SPECIAL)
    if not any(tally.tokens for tally in tallies.values()):
        raise InputError(f"{path} holds no log probabilities. Fill it.")
    last = max(documents)
    for step in sorted(documents):
        if differing := documents[step] ^ documents[last]:
            raise InputError(
                f"{path}: document '{min(differing)}' is in only one of steps {step} and {last}. "
                "Score the same documents at every step."
            )
    _check_tokenizer(path, compared, finder, model)
    return collect_scores(finder, tallies)
