"""The job that follows a recipe with `extend` or `prune`."""

from collections.abc import Sequence
from pathlib import Path

from mergelab.corpus.store import Corpus
from mergelab.corpus.store.by_language import language_streams
from mergelab.corpus.store.joined import no_text_in
from mergelab.errors import InputError
from mergelab.studies.shared.findings import HeldoutChange, MadeByRecipe
from mergelab.trainers.editing.edited import open_base
from mergelab.trainers.editing.extending import extend
from mergelab.trainers.editing.pruning import prune


def edit_recipe(
    base: Path,
    corpus: Path,
    split: Path | None,
    corpus_name: str,
    languages: Sequence[str] | None,
    add: int | None,
    keep_pattern: bool,
    vocab_size: int | None,
    is_seen_by_base: bool,
    tokenizer: Path,
    threads: int,
) -> MadeByRecipe:
    """Extend the base by `add` tokens, or else prune it to `vocab_size`. Without a `split`, all text is learned."""
    text = Corpus(corpus, split, "train" if split else None, languages)
    present = sorted(language_streams(text))
    for lang in set(languages or ()) - set(present):
        raise no_text_in(text, corpus_name, lang)
    original = open_base(base.parent if base.name == "tokenizer.json" else base)  # a tokenizer.model may lie beside it
    heldout = text.select("test").streams() if split else None
    if add:
        edited = extend(original, text.streams(), add, keep_pattern, threads, heldout)
    else:
        edited = prune(original, text.streams(), vocab_size or 0, threads, heldout)
    if tokenizer.name not in edited.tokenizer.files():
        raise InputError(
            "no tokenizer.json gives the ids of this SentencePiece model, so a recipe cannot make it. "
            "`mergelab extend` and `mergelab prune` write its tokenizer.model."
        )
    edited.save(tokenizer.parent)
    change, added = None, len(edited.tokenizer) - len(original)
    if tokens := edited.heldout:
        on = "sample" if tokens.is_sampled else "test"
        change = HeldoutChange(before=tokens.before, after=tokens.after, on=on, is_seen_by_base=is_seen_by_base)
    return MadeByRecipe(
        method="extend" if add else "prune",
        vocab=edited.tokenizer.vocab_size,
        design=edited.tokenizer.pre_tokenizer and edited.tokenizer.pre_tokenizer.name,
        corpus=corpus_name,
        languages=present,
        shortfall=f"The text gives only {added:,} of {add:,} new tokens. Add text." if add and added < add else None,
        heldout=change,
        pattern_note=edited.pattern_note,
    )
