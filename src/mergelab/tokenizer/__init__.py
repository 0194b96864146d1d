"""The tokenizer, and the files in which tokenizers are kept."""
