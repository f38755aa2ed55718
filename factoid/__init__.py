"""Factoid and list answers."""
