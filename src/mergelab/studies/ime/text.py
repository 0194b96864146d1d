"""The study's training tokens and validation sentences."""

from mergelab.corpus.store import Corpus
from mergelab.files import PathLike, write_json
from mergelab.lm.tokens import write_tokens
from mergelab.studies.ime.codec import Codec
from mergelab.studies.ime.validation import validation_subset


def encode_training_text(corpus: Corpus, tokenizer: PathLike, tokens: PathLike) -> None:
    codec = Codec.from_sentencepiece(tokenizer)
    sentences = (codec.encode(line.text) for line in corpus.select("train").lines())
    write_tokens(tokens, sentences, codec.bos, codec.eos, "the train split of ime.corpus")


def draw_validation(corpus: Corpus, tokenizer: PathLike, path: PathLike, context: int, windows: int, seed: int) -> None:
    sentences = (line.text for line in corpus.select("validation").lines())
    write_json(
        path, validation_subset(sentences, Codec.from_sentencepiece(tokenizer), context, windows, seed).sentences
    )
