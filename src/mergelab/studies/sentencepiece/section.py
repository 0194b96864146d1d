"""The SentencePiece study's section."""

from collections.abc import Iterator

from mergelab.report.names import language_name
from mergelab.report.parts import Column, Section, Table, overlap_note
from mergelab.studies.sentencepiece.findings import Findings

MODEL_NAMES = {"bpe": "BPE", "unigram": "Unigram"}
CAUSES = {
    "literal_space_mark": "they hold the character ▁, which SentencePiece reads as a space",
    "unknown_character": "they hold a character that has no piece, and byte fallback is off",
    "normalised": "the model normalises text",
    "other": "of another cause",
}
TERMS = {
    "piece": "SentencePiece's word for a token.",
    "tokenizer.model": "The model as the SentencePiece library reads it.",
    "tokenizer.json": "The same model as the libraries tokenizers and transformers read it.",
}


def _answer(findings: Findings) -> str:
    model = f"The {MODEL_NAMES[findings.model_type]} model of {findings.vocab:,} pieces"
    if not (check := findings.round_trip):
        return f"{model} was not checked, because no text was held out."
    answer = f"{model} gives back {check.exact:,} of {check.lines:,} held-out lines exactly."
    if check.same_ids_in_both_formats is None:
        return answer
    return (
        f"{answer} Its tokenizer.json gives the same ids as its tokenizer.model on {check.same_ids_in_both_formats:,}."
    )


def _details(findings: Findings) -> Iterator[str]:
    sentences = findings.sentences
    yield f"The model is sentencepiece/tokenizer.model in the results folder, and takes {findings.model_bytes:,} bytes."
    if findings.no_tokenizer_json_because:
        yield f"It has no tokenizer.json, because {findings.no_tokenizer_json_because}."
    yield (
        f"Each line of the training text is a sentence. Of {sentences.read:,} lines, {sentences.split:,} were split "
        f"because they were too long, and the model was trained on {sentences.sampled:,} sentences."
    )
    if findings.round_trip:
        for cause, lines in findings.round_trip.inexact_by_cause.items():
            yield f"{lines:,} of the held-out lines do not come back exactly, because {CAUSES[cause]}."
    yield from overlap_note(findings.heldout_overlap)


def section(findings: Findings) -> Section:
    columns = [
        Column("language", "", "The language's code in the corpus."),
        Column("name"),
        Column("lines", ",d", "The lines of the training split that are not empty."),
    ]
    rows = [(lang, language_name(lang), lines) for lang, lines in findings.sentences.read_by_language.items()]
    table = Table("sentencepiece-lines", "Training lines by language", columns, rows, folded=True)
    return Section(
        "Does the SentencePiece model lose text?", _answer(findings), list(_details(findings)), [table], TERMS
    )
