"""Reranking of kana-kanji conversions by a language model."""
