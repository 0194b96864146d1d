"""Changing a tokenizer that a model already uses: `extending` adds tokens, `pruning` removes some."""
