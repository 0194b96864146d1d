"""The SentencePiece study's section."""

from collections.abc import Mapping
from typing import Any

from mergelab.report.parts import Section, Table, overlap_note


def section(study: Mapping[str, Any]) -> Section:
    model, sentences = f"The {study['model_type']} model of {study['vocab']:,} pieces", study["sentences"]
    details = [
        f"Of {sentences['read']:,} lines read, {sentences['split']:,} were split, and {sentences['sampled']:,} "
        f"sentences were trained on. The model takes {study['model_bytes']:,} bytes."
    ]
    answer = f"{model} was not checked, as nothing was held out."
    if check := study.get("round_trip"):
        answer = (
            f"{model} gives back {check['exact']:,} of {check['lines']:,} held-out lines exactly. Its tokenizer.json "
            f"gives the same ids on {check['same_ids_in_both_formats']:,}."
        )
        details += [f"Not exact ({cause.replace('_', ' ')}): {n:,}." for cause, n in check["inexact_by_cause"].items()]
        details += overlap_note(study["heldout_overlap"])
    rows = list(sentences["read_by_language"].items())
    table = Table("sentencepiece-lines", "Training lines by language", [("language", ""), ("lines", ",d")], rows, True)
    return Section("Does the SentencePiece model lose text?", answer, details, [table])
