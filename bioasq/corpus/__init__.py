"""Reading and storing collections of abstracts."""
