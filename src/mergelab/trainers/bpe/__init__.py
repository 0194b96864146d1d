"""The BPE trainer, and its tokenizers."""
