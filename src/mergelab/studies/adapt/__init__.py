"""Published models, each given one of the study's tokenizers."""
