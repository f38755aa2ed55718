"""Inference with pretrained models. These modules import torch."""
