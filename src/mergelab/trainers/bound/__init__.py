"""A proven lower bound on the tokens of a text. Start at dual.py."""
