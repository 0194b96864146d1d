"""The tokenizer that is edited, and how text is counted for it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mergelab.corpus.blocks import TextStream
from mergelab.counting.counter import count_words
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.counting.pretokens import METASPACE
from mergelab.counting.word_counts import WordCounts
from mergelab.errors import InputError
from mergelab.files import PathLike
from mergelab.tokenizer.loading import load_tokenizer, open_tokenizer
from mergelab.tokenizer.models import BPE
from mergelab.tokenizer.tokenizer import Tokenizer

MODEL_KEYS = ("vocab_size", "pad_id", "unk_id", "bos_id", "eos_id")  # of tokenizer_config.json; an edit outdates them
EASILY_CHANGED = "A ﬁne e\u0301,  too"  # by a normaliser


def open_base(spec: PathLike) -> Tokenizer:
    """A tokenizer to edit. Of a folder whose tokenizer.json was written from a tokenizer.model, it is the model."""
    base, model = open_tokenizer(spec), Path(spec, "tokenizer.model")
    is_derived = base.origin is not None and "unk_id" in base.origin.config
    return load_tokenizer(model) if is_derived and model.is_file() else base


def is_sentencepiece(base: Tokenizer) -> bool:
    """Whether this is a SentencePiece model, or a tokenizer.json that only marks spaces as one does."""
    if base.kind == "sentencepiece":
        return True
    if base.pre_tokenizer or base.bpe.alphabet != "characters" or base.bpe.ignore_merges:
        return False
    return METASPACE in base.ids and base.decode(base.encode(EASILY_CHANGED)) == EASILY_CHANGED


def editable_parts(base: Tokenizer) -> tuple[BPE, PreTokenizer]:
    """The model, with an id for every added token too, and the pre-tokenizer by which its text is counted."""
    if not isinstance(base, Tokenizer):
        raise InputError(f"the base is a {type(base).__name__}. Give a Tokenizer, as load_tokenizer returns it.")
    if not isinstance(base.model, BPE):
        raise InputError(
            "this tokenizer's model is not plain BPE, so it has no merges to add to or remove. Give a byte-level BPE "
            "tokenizer or a SentencePiece BPE model."
        )
    if base.pre_tokenizer is None and not is_sentencepiece(base):
        raise InputError(
            "this tokenizer normalises or cuts text in a way that mergelab cannot count: it needs one pattern, and at "
            "most a Unicode normalisation. If the tokenizer also comes as a tokenizer.model, give that file."
        )
    model = base.model if len(base.model.tokens) == len(base) else replace(base.model, tokens=base.tokens)
    return model, base.pre_tokenizer or PreTokenizer.named("metaspace")


def with_parts(base: Tokenizer, model: BPE, pre_tokenizer: PreTokenizer) -> Tokenizer:
    """The base with another model. A tokenizer.json that was only counted as metaspace keeps its own steps."""
    origin = base.origin
    if origin:
        origin = replace(origin, config={key: value for key, value in origin.config.items() if key not in MODEL_KEYS})
    return replace(base, model=model, pre_tokenizer=base.pre_tokenizer and pre_tokenizer, origin=origin)


def _normalised_by(serialized: bytes, counts: WordCounts) -> WordCounts:
    """The counts after a SentencePiece model's own normalisation, if it has one."""
    from sentencepiece import SentencePieceProcessor

    from mergelab.tokenizer.sentencepiece_export import ModelProto

    proto = ModelProto.FromString(serialized)
    if not proto.normalizer_spec.precompiled_charsmap:
        return counts
    proto.normalizer_spec.add_dummy_prefix = False
    proto.normalizer_spec.remove_extra_whitespaces = False
    processor = SentencePieceProcessor(model_proto=proto.SerializeToString())
    normalised: Counter[bytes] = Counter()
    for word, count in counts.to_counts().items():
        first, *rest = processor.Normalize(word.decode()).split(METASPACE)  # a tab, say, can become a space
        for part in filter(None, [first, *(f" {text}" for text in rest)]):
            normalised[part.encode()] += count
    return WordCounts.from_counts(normalised, counts.pre_tokenizer)


def count_for(
    base: Tokenizer, streams: Sequence[TextStream], pre_tokenizer: PreTokenizer, threads: int | None
) -> WordCounts:
    """The word counts of some text, normalised as the base would normalise it."""
    counts = count_words(streams, pre_tokenizer, base.normalization, threads)
    return _normalised_by(base.sentencepiece_model, counts) if base.sentencepiece_model else counts
