"""One module for each file format in which tokenizers are kept."""
