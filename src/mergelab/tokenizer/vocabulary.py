"""The former home of the trained tokenizer's type. It goes when its users have moved."""

from mergelab.tokenizer.tokenizer import Tokenizer

Vocabulary = Tokenizer
