"""Hyperparameter search with Optuna, and fusion weights learned by logistic regression."""
