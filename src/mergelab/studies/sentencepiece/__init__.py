"""The SentencePiece study: a model, and a check of its exports on held-out lines."""
