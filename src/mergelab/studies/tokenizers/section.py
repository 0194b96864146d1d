"""The section on the tokenizers that recipes made."""

from collections.abc import Iterator

from mergelab.errors import listing
from mergelab.report.names import language_name
from mergelab.report.parts import Column, Section, Splits, Table
from mergelab.studies.shared.findings import MadeByRecipe
from mergelab.studies.shared.wording import MOST_NAMED, splits
from mergelab.studies.tokenizers.findings import Findings
from mergelab.trainers.methods import METHODS

OTHER_METHODS = {
    "sentencepiece": "A model of the SentencePiece library, which learns from lines.",
    "extend": "Another tokenizer with tokens added. Its old tokens keep their ids.",
    "prune": "Another tokenizer, less the tokens that this text needs least.",
}
COLUMNS = [
    Column("tokenizer"),
    Column("method"),
    Column("vocabulary", ",d", "The number of tokens that a tokenizer has.", unit="tokens"),
    Column("design", "", "The pattern that cuts text into pre-tokens, roughly words, before tokens are looked for."),
    Column("corpus"),
    Column("languages"),
    Column("file", "", "The path of the tokenizer, from the folder of this page."),
]


def _details(name: str, made: MadeByRecipe) -> Iterator[str]:
    if made.shortfall:
        yield f"{name}: {made.shortfall}"
    if made.pattern_note:
        yield f"{name}: {made.pattern_note}"
    if made.balancing:
        yield f"{name}: {made.balancing.summary}"
    if change := made.heldout:
        text = "test topics" if change.on == "test" else "a sample that this measurement left out"
        seen = " The base was trained on that text." if change.is_seen_by_base else ""
        yield (
            f"{name} takes {change.after:,} tokens on {text}, where its base takes {change.before:,} "
            f"({change.after / change.before - 1:+.1%}).{seen}"
        )


def _examples(findings: Findings) -> Iterator[Splits]:
    """Tokenizers of the same text have the same sentences, and are shown together."""
    examples = {name: made.example for name, made in findings.root.items() if made.example}
    for shared in {str(each.sentences): each for each in examples.values()}.values():
        yield splits(shared, {name: own.pieces for name, own in examples.items() if own.sentences == shared.sentences})


def section(findings: Findings) -> Section:
    files = {name: made.file or f"tokenizers/{name}/tokenizer.json" for name, made in findings.root.items()}
    rows = [
        [
            name,
            made.method,
            made.vocab,
            made.design,
            made.corpus,
            listing(map(language_name, made.languages)),
            files[name],
        ]
        for name, made in findings.root.items()
    ]
    answer = f"The recipes made {listing(findings.root, MOST_NAMED)}. Each has its files in tokenizers/NAME/."
    if short := [name for name, made in findings.root.items() if made.shortfall]:
        answer += f" These have fewer tokens than were asked for: {listing(short, MOST_NAMED)}."
    meanings = {name: method.meaning for name, method in METHODS.items()} | OTHER_METHODS
    return Section(
        "Which tokenizers were made?",
        answer,
        [line for name, made in findings.root.items() for line in _details(name, made)],
        [Table("tokenizers", "The tokenizers that the recipes made", COLUMNS, rows), *_examples(findings)],
        {made.method: meanings[made.method] for made in findings.root.values()},
        links=files,
    )
