"""Language-model diagnostics for an input method: exact validation, and reranking a converter's candidates."""
