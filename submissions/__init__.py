"""The submission file and its evaluation."""
