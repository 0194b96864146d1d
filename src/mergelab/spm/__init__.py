"""SentencePiece training and export."""
