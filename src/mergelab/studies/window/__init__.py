"""Counterfactual tokenizers, and the tokens around their cutoff."""
