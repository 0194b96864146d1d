"""Bits per byte under a bigram model: a quick sign of how well a language model could predict a tokenizer's tokens.

counting.py counts the pairs of tokens in a training text, model.py smooths those counts, and scoring.py scores a test
text. tests/metrics/test_bigram.py has the same model in thirty plain lines: read that first.
"""
