"""Answers from a chat model, on a server or on this machine."""
