"""Pre-tokenisation, and dictionaries of pre-token counts."""
