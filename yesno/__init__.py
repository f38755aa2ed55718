"""Yes/no answers."""
