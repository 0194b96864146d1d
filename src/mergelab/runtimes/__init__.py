"""The programs that run a tokenizer: what each is known to take, checking their ids against ours, and GGUF files."""
