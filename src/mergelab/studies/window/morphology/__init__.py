"""Morpheme boundaries, from a lexicon or from Morfessor."""
