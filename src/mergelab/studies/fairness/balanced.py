"""The jobs that train the study's balanced tokenizer, at the configured size and at smaller ones."""

from dataclasses import replace
from pathlib import Path

from mergelab.corpus.store import Corpus
from mergelab.files import write_json
from mergelab.studies.fairness.counts import BEFORE_SPACES, Counted, summary_on
from mergelab.studies.fairness.findings import Balance, Curve, Training
from mergelab.tokenizer.loading import load_tokenizer
from mergelab.trainers.balancing.costs import Judge, train_judged
from mergelab.trainers.balancing.search import equal_shares, train_balanced, whole_weights
from mergelab.trainers.balancing.validation import ValidationText, unseen_validation
from mergelab.trainers.options import TrainingOptions, TrainingText

BYTE_TOKENS = 256
MOST_LOSS_FROM_CHARACTERS = 0.02  # in any language's tokens
SMALLER_BY = (4, 2)  # the curve's other sizes are the vocabulary's over these


def with_alphabet(text: TrainingText, validation: ValidationText, options: TrainingOptions) -> TrainingOptions:
    """A named design has its own alphabet. Otherwise it is characters, where those save tokens and harm no language.

    Bytes spend tokens on parts of characters. Characters cost scripts such as Chinese more of a small vocabulary.
    """
    if text.pre_tokenizer.pattern != BEFORE_SPACES:
        return replace(options, alphabet=text.pre_tokenizer.default_alphabet)
    room = (options.vocab_size - BYTE_TOKENS) // 2
    over_bytes = replace(options, alphabet="bytes")
    if room < 1:
        return over_bytes
    over_characters = replace(options, alphabet="characters", limit_alphabet=min(options.limit_alphabet or room, room))
    even = replace(text, weights=whole_weights(equal_shares(text)))
    judges = [Judge.of_lines(lines, text) for lines in validation.lines.values()]
    _, byte_tokens = train_judged("bpe", even, judges, over_bytes)
    _, character_tokens = train_judged("bpe", even, judges, over_characters)
    losses = [characters / bytes_ - 1 for characters, bytes_ in zip(character_tokens, byte_tokens, strict=True)]
    return over_characters if sum(losses) < 0 and max(losses) <= MOST_LOSS_FROM_CHARACTERS else over_bytes


def train_both(
    corpus: Path,
    split: Path,
    heldout: Path,
    line_hashes: list[Path],
    training: Path,
    tokenizer: Path,
    fit: Path,
    plain_tokenizer: Path,
    plain_fit: Path,
    options: TrainingOptions,
) -> Balance:
    """Write `balanced`, and the plain fit that it is set against."""
    counted = Counted.load(training)
    text = TrainingText(counted.counts)
    validation = unseen_validation(Corpus(corpus, split), counted.languages, heldout, line_hashes)
    options = with_alphabet(text, validation, options)
    balanced = train_balanced("bpe", text, validation, options)
    for trained, compared, file, record in (
        (balanced.tokenizer, balanced.fit.chosen, tokenizer, fit),
        (balanced.plain, balanced.fit.fits[0], plain_tokenizer, plain_fit),
    ):
        trained.save(file.parent)
        weights = list(compared.weights.values())
        write_json(record, Training(vocab=len(trained), trained_languages=counted.languages, weights=weights))
    return Balance(
        **dict(balanced.fit),
        pattern=text.pre_tokenizer.pattern,
        alphabet=text.pre_tokenizer.alphabet(options.alphabet),
        limit_alphabet=options.limit_alphabet,
    )


def refitted_curve(
    corpus: Path,
    split: Path,
    heldout: Path,
    line_hashes: list[Path],
    training: Path,
    tokenizer: Path,
    measured: Path,
    block: str,
    options: TrainingOptions,
) -> Curve:
    """Fertility by size, from a search at each size. Cutting one fit short would leave the languages unbalanced."""
    counted, largest = Counted.load(training), load_tokenizer(tokenizer)
    text = TrainingText(counted.counts)
    validation = unseen_validation(Corpus(corpus, split), counted.languages, heldout, line_hashes)
    alphabet_size = len(largest) - len(largest.merge_strings())
    tokenizers = []
    for size in (len(largest) // divisor for divisor in SMALLER_BY):
        if size > alphabet_size:
            smaller = with_alphabet(text, validation, replace(options, vocab_size=size))
            tokenizers.append(train_balanced("bpe", text, validation, smaller).tokenizer)
    tokenizers.append(largest)
    measured_text = Counted.load(measured)
    summaries = [summary_on(each, measured_text) for each in tokenizers]
    fertility = {lang: [round(summary.fertility[lang], 4) for summary in summaries] for lang in measured_text.languages}
    return Curve(on=block, vocab=list(map(len, tokenizers)), fertility=fertility, refitted=True)
