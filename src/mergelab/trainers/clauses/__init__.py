"""The text of `superword`'s second stage. A clause is one of its pre-tokens, and may hold many words."""
