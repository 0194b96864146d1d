"""The `tokenizers` section: recipes, each of which makes a tokenizer that any study can take by its name."""
