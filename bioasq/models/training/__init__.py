"""The training loop for networks, and gradient-boosted trees."""
