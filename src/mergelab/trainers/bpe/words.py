"""The former home of `mergelab.tokenizer.word_encoding`. It goes when its users have moved."""

from mergelab.tokenizer.word_encoding import EncodedWords, encode_words, own_parts

__all__ = ["EncodedWords", "encode_words", "own_parts"]
