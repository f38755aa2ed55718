"""Comparing all submissions of a workspace."""
