"""Locating, running and training pretrained models."""
