"""The balanced tokenizer: one vocabulary, shared so that the worst-off language pays least. Start at search.py."""
