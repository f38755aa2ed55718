"""Exchanging rankings with other tools: TREC files and fusion."""
