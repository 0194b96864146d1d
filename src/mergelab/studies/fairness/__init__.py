"""The fairness study: tokenizers that cost several languages evenly."""
