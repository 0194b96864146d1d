"""One file or folder for each way of making a tokenizer."""
