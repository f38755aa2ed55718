"""What a stage is, and what the built-in stages share."""
