"""Rerankers, snippet selectors and their training."""
