"""Synergy: learning from the feedback of earlier rounds."""
