"""Sentences, snippet text and the form of ideal answers."""
