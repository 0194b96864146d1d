"""Training a tokenizer on files, for `mergelab train` and `mergelab.train`."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from mergelab.api.counting import chosen_pre_tokenizer
from mergelab.corpus.blocks import TextStream
from mergelab.corpus.options import Reading
from mergelab.corpus.readers.finding import Inputs, files_and_languages
from mergelab.corpus.reading import streams_by_language, text_streams
from mergelab.counting.counter import count_words
from mergelab.errors import InputError, listing, suggestion
from mergelab.progress import streams_with_progress
from mergelab.tokenizer.special_tokens import ROLES, SpecialTokens
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.methods import METHODS
from mergelab.trainers.options import TrainingOptions
from mergelab.trainers.weighting import BALANCED, Trained, train_languages

if TYPE_CHECKING:
    from mergelab.corpus.store import Corpus
    from mergelab.trainers.balancing.validation import ValidationText

LIBRARY_METHOD = "sentencepiece"


@dataclass(frozen=True)
class FileTraining:
    """Everything that a command or a call says about one tokenizer."""

    files: Inputs
    reading: Reading
    options: TrainingOptions
    method: str = "bpe"
    design: str | None = None
    pattern: str | None = None
    normalization: str | None = None
    weights: Mapping[str, float] | str | None = None
    validation: Inputs | None = None
    sentencepiece: Mapping[str, object] | None = None

    def run(self) -> Trained:
        self._check()
        if self.method == LIBRARY_METHOD:
            return Trained(self._with_sentencepiece())
        pre_tokenizer = chosen_pre_tokenizer(self.design, self.pattern)
        pre_tokenizer.alphabet(self.options.alphabet)  # a mistake here should not wait for the counting
        corpus = None
        if self._is_balanced:
            from mergelab.corpus.store.by_language import language_streams

            corpus = self._as_corpus(self.files)  # in which validation lines are looked for too
            streams = language_streams(corpus)
        else:
            streams = self._streams(rereadable=METHODS[self.method].reads_text)
        counts = {}
        for lang, own in streams.items():
            shown = streams_with_progress(own, "counting")
            counts[lang] = count_words(shown, pre_tokenizer, self.normalization, self.options.threads)
        weights = {} if self.weights is None else self.weights
        return train_languages(
            self.method, counts, streams, weights, self.options, partial(self._validation_text, corpus)
        )

    def _check(self) -> None:
        methods, option = [*METHODS, LIBRARY_METHOD], self.reading.option
        if not isinstance(self.method, str) or self.method not in methods:
            raise InputError(f"there is no method {self.method!r}. {suggestion(str(self.method), methods)}")
        if self.method == LIBRARY_METHOD and (self.design or self.pattern or self._is_balanced):
            raise InputError("SentencePiece cuts text in its own way, and cannot be balanced. Choose another method.")
        if self.sentencepiece and self.method != LIBRARY_METHOD:
            raise InputError(f"SentencePiece's options need {option('method', LIBRARY_METHOD)}.")
        if self._is_balanced and not self.validation:
            raise InputError(
                f"balanced weights are chosen on text that is not trained on. Give some in each language with "
                f"{option('validation')}, or use a recipe, which holds some out."
            )
        if self.validation and not self._is_balanced:
            raise InputError(f"{option('validation')} serves only {option('weights', BALANCED)}. Leave it out.")

    @property
    def _is_balanced(self) -> bool:
        return isinstance(self.weights, str) and self.weights == BALANCED

    def _streams(self, rereadable: bool) -> dict[str, list[TextStream]]:
        """Languages are told apart only where they have weights."""
        if self.weights:
            return streams_by_language(self.files, self.reading)
        return {"all": text_streams(self.files, self.reading, rereadable)}

    def _with_sentencepiece(self) -> Tokenizer:
        from mergelab.trainers.sentencepiece.training import train_sentencepiece

        weights: Any = self.weights
        streams = self._streams(rereadable=False)
        return train_sentencepiece(streams, self.options, weights, self.normalization, self.sentencepiece)

    def _as_corpus(self, files: Inputs) -> "Corpus":
        from mergelab.corpus.store.by_language import scratch_corpus

        return scratch_corpus(files_and_languages(files, self.reading), self.reading)[0]

    def _validation_text(self, training: "Corpus | None", languages: list[str]) -> "ValidationText":
        from mergelab.trainers.balancing.validation import unseen_lines

        assert training and self.validation
        heldout = self._as_corpus(self.validation)
        present = heldout.present_languages()
        if missing := {lang.lower() for lang in languages} - {lang.lower() for lang in present}:
            raise InputError(
                f"the validation files hold {listing(present, 30)}, and nothing in {listing(sorted(missing))}. "
                "Name each file after its language, as the training files are, or use a pattern with {lang}."
            )
        text = unseen_lines(heldout, training, languages)
        for lang in (lang for lang in languages if not text.lines[lang]):
            raise InputError(f"every validation line in '{lang}' is also a training line. Give other text.")
        return text


def _special_tokens(given: SpecialTokens | Mapping[str, Any] | None) -> Any:
    if not isinstance(given, Mapping):
        return SpecialTokens() if given is None else given
    for key in given.keys() - {*ROLES, "extra"}:
        raise InputError(f"special_tokens has the key {key!r}. {suggestion(str(key), [*ROLES, 'extra'])}")
    return SpecialTokens(**given)


def train(
    files: Inputs,
    design: str | None = None,
    vocab_size: int = 32000,
    min_frequency: int = 1,
    limit_alphabet: int | None = None,
    *,
    method: str = "bpe",
    pattern: str | None = None,
    alphabet: str | None = None,
    normalization: str | None = None,
    special_tokens: SpecialTokens | Mapping[str, Any] | None = None,
    weights: Mapping[str, float] | str | None = None,
    validation: Inputs | None = None,
    transition: float = TrainingOptions.transition,
    max_words: int = TrainingOptions.max_words,
    sample_bytes: int = TrainingOptions.sample_bytes,
    sentencepiece: Mapping[str, object] | None = None,
    seed: int = 0,
    threads: int | None = None,
    **reading: Any,
) -> Tokenizer:
    """Train a tokenizer on files, folders or patterns. `reading` says how to read them, as for `count_files`."""
    options = TrainingOptions(
        vocab_size=vocab_size,
        alphabet=alphabet,
        special_tokens=_special_tokens(special_tokens),
        min_frequency=min_frequency,
        limit_alphabet=limit_alphabet,
        threads=threads,
        seed=seed,
        transition=transition,
        max_words=max_words,
        sample_bytes=sample_bytes,
    )
    how = Reading.from_keywords(reading)
    trained = FileTraining(
        files, how, options, method, design, pattern, normalization, weights, validation, sentencepiece
    ).run()
    if trained.shortfall:
        warnings.warn(trained.shortfall, stacklevel=2)
    return trained.tokenizer
