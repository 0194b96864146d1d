"""Measurements of any tokenizer on any text."""
