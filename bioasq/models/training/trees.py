"""Gradient-boosted trees, stored in LightGBM's text format."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from bioasq.models.training.tensors import decode_text_tensor, encode_text_tensor

if TYPE_CHECKING:
    from torch import Tensor

type Predictor = Callable[[np.ndarray], np.ndarray]

_DEFAULT_PARAMETERS = {
    "objective": "cross_entropy",
    "learning_rate": 0.05,
    "feature_fraction": 0.6,
    "lambda_l2": 10,
    "deterministic": True,
    "force_col_wise": True,
    # The data is small, and one thread gives the same trees on every machine.
    "num_threads": 1,
    "verbosity": -1,
}


def train_trees(
    features: Sequence[np.ndarray], labels: Sequence[np.ndarray], tree_count: int, **parameters: Any
) -> Tensor:
    """`features` holds a matrix for each question, and `labels` a value in [0, 1] for each row."""
    import lightgbm

    # Rows are down-weighted in large matrices, so that no question dominates.
    weights = np.concatenate([np.full(count, max(1, count) ** -0.5) for count in map(len, labels)])
    dataset = lightgbm.Dataset(
        np.vstack(features), np.concatenate(labels), weight=weights / weights.mean()
    )
    booster = lightgbm.train(_DEFAULT_PARAMETERS | parameters, dataset, tree_count)
    return encode_text_tensor(booster.model_to_string())


def load_tree_predictor(model_tensor: Tensor) -> Predictor:
    import lightgbm

    booster = lightgbm.Booster(model_str=decode_text_tensor(model_tensor))
    return lambda features: np.asarray(booster.predict(features, num_threads=1))
