"""A small decoder-only language model."""
