"""The Python interface, which the commands call."""
