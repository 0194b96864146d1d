"""The compare study: any tokenizers side by side on held-out text, by tokens and by bits per byte."""
