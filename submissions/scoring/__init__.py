"""Finding a submission's gold, and computing the official measures."""
