"""Tokenizers from elsewhere, fetched as local files."""
