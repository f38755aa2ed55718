"""Ideal answers, and summaries of any documents."""
