"""Training with the SentencePiece library."""
