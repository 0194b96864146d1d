"""The `sentencepiece` section of the config."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from mergelab.config.base import (
    CorpusStudy,
    Language,
    Languages,
    Positive,
    Section,
    Seed,
    SplitSettings,
    VocabSize,
    distinct,
)
from mergelab.corpus.patterns import find_files
from mergelab.corpus.settings import Source
from mergelab.corpus.tables import format_of
from mergelab.limits import MAX_UNIGRAM_WEIGHT

if TYPE_CHECKING:
    from mergelab.config.study import Config

FEWEST_TOPICS = 5  # that the default split can divide

SpecialId = Annotated[int, Field(ge=-1)]


class TrainingSettings(Section):
    """How a SentencePiece model is trained. Options that SentencePiece has keep its names."""

    model_type: Literal["bpe", "unigram"] = "bpe"
    """The algorithm."""
    vocab_size: VocabSize = 32000
    """The number of pieces, with the special and byte pieces."""
    character_coverage: Annotated[float, Field(ge=0.98, le=1)] = 0.9995
    """The share of the text's characters that get a piece. The rarest are left to byte fallback."""
    byte_fallback: bool = True
    """Whether a character without a piece is spelled in bytes. Otherwise it becomes `<unk>`, and is lost."""
    normalization_rule_name: Literal["identity", "nfkc", "nmt_nfkc", "nfkc_cf", "nmt_nfkc_cf"] = "identity"
    """Any rule but `identity` changes text, which then does not round-trip."""
    remove_extra_whitespaces: bool = False
    """Whether leading, trailing and repeated spaces are dropped."""
    add_dummy_prefix: bool = True
    """Whether the first word of a text is encoded as it would be after a space."""
    split_by_unicode_script: bool = True
    """Whether a piece keeps to one script."""
    split_by_number: bool = True
    """Whether a piece keeps digits and other characters apart."""
    split_digits: bool = False
    """Whether each digit is a piece of its own."""
    max_sentencepiece_length: Annotated[int, Field(ge=1, le=512)] = 16
    """The most characters in a piece."""
    pad_id: SpecialId = 0
    """The id of `<pad>`, or -1 for none."""
    unk_id: Annotated[int, Field(ge=0)] = 1
    """The id of `<unk>`."""
    bos_id: SpecialId = 2
    """The id of `<s>`, or -1 for none."""
    eos_id: SpecialId = 3
    """The id of `</s>`, or -1 for none."""
    control_symbols: Annotated[list[Annotated[str, Field(pattern=r"^<[^\s,]+>$")]], AfterValidator(distinct)] = []
    """Further special tokens, such as `<mask>`. No text is encoded as one."""
    weights: dict[Language, Annotated[int, Field(gt=0, le=1_000_000)]] = {}
    """How many times the sentences of a language count: once if it is not listed, and under unigram at most 100."""
    max_sentence_length: Annotated[int, Field(ge=10, le=65_000)] = 4192
    """A line of more bytes than this is split, at a space where there is one."""
    input_sentence_size: Positive = 10_000_000
    """The most sentences to train on. Of more, a seeded sample is taken."""
    seed: Seed = 0
    """Seed of that sample."""
    num_threads: Annotated[int, Field(ge=1, le=1024)] = 4
    """SentencePiece's threads. It is not taken from `--cores`, because a unigram model depends on it."""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        ids = [number for number in (self.pad_id, self.unk_id, self.bos_id, self.eos_id) if number >= 0]
        if len(set(ids)) < len(ids) or max(ids) >= self.vocab_size:
            raise ValueError("pad_id, unk_id, bos_id and eos_id must differ, and be below vocab_size")
        if self.model_type == "unigram" and max(self.weights.values(), default=1) > MAX_UNIGRAM_WEIGHT:
            raise ValueError(f"unigram training repeats text by its weight, so keep weights to {MAX_UNIGRAM_WEIGHT}")
        if taken := {"<pad>", "<unk>", "<s>", "</s>"}.intersection(self.control_symbols):
            raise ValueError(f"{min(taken)} has an id setting of its own, so leave it out of control_symbols")
        return self


def _are_few_plain_files(sources: list[Source]) -> bool:
    """Whether each topic is a whole text file, and some language has too few of them to hold any out."""
    files: Counter[str | None] = Counter()
    for source in sources:
        if source.download or source.topic or source.topics or source.documents == "lines":
            return False
        for match in find_files(source.path, source.languages):
            if match.topic or (source.format or format_of(Path(match.path))) != "text":
                return False
            files[source.lang or match.lang] += 1
    return min(files.values()) < FEWEST_TOPICS


def by_lines(corpus: str) -> str:
    """The name of a corpus's twin, in which each line is a topic."""
    return f"{corpus}.lines"


class SentencePieceSettings(TrainingSettings, CorpusStudy):
    """A SentencePiece model, trained on the training split and checked on the test split."""

    languages: Languages | None = None
    """The languages to train on. By default, all in the corpus."""

    def settle(self, config: "Config") -> None:
        """Hold out lines where there are no topics to hold out, unless a split of the section's own says otherwise."""
        sources = config.corpora[self.corpus]
        shares_split = config.fairness and config.fairness.corpus == self.corpus
        if not self.split or "split" in self.model_fields_set or shares_split or not _are_few_plain_files(sources):
            return
        self.corpus = by_lines(self.corpus)
        if self.corpus in config.corpora:
            raise ValueError(f"the sentencepiece study needs the name '{self.corpus}'. Rename that corpus")
        config.corpora[self.corpus] = [source.model_copy(update={"documents": "lines"}) for source in sources]
        if "split" not in config.model_fields_set:
            self.split = SplitSettings(train=0.95, validation=0)
