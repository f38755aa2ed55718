"""Maps per-passage log-odds to a calibrated probability of "yes", with a decision threshold."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bioasq.core.measures.answers import compute_macro_f1

_FOLD_COUNT = 5


class YesNoCalibration(NamedTuple):
    """`weights` has one per feature, then the intercept. The default is the mean log-odds."""

    weights: tuple[float, ...] = (1.0, 0.0, 0.0, 0.0)
    threshold: float = 0.5

    def predict_probability(self, log_odds: Sequence[float]) -> float:
        logit = np.dot(self.weights, [*_compute_features(log_odds), 1.0])
        return float(0.5 + np.tanh(logit / 2) / 2)

    def predict_label(self, log_odds: Sequence[float]) -> bool:
        return self.predict_probability(log_odds) >= self.threshold


def fit_calibration(
    log_odds: Sequence[Sequence[float]], is_yes: Sequence[bool]
) -> tuple[YesNoCalibration, list[bool]]:
    """Return the calibration, and its cross-validated prediction for each question."""
    from sklearn.model_selection import StratifiedKFold

    labels = np.array(is_yes)
    if min(labels.sum(), (~labels).sum()) < 2 * _FOLD_COUNT:
        return YesNoCalibration(), list(map(YesNoCalibration().predict_label, log_odds))
    features = np.array(list(map(_compute_features, log_odds)))
    predictions = np.zeros(len(labels), bool)
    for train_indices, test_indices in StratifiedKFold(_FOLD_COUNT).split(features, labels):
        fold = _fit_regression(features[train_indices], labels[train_indices])
        predictions[test_indices] = [fold.predict_label(log_odds[index]) for index in test_indices]
    return _fit_regression(features, labels), predictions.tolist()


def select_threshold(probabilities: np.ndarray) -> float:
    """Maximize the expected macro-F1, which is far smoother than the observed macro-F1."""
    thresholds = np.linspace(0.05, 0.95, 91)
    predictions = probabilities >= thresholds[:, None]
    true_yes, true_no = predictions @ probabilities, ~predictions @ (1 - probabilities)
    expected_f1 = compute_macro_f1(true_yes, true_no, len(probabilities) - true_yes - true_no)
    return float(np.median(thresholds[expected_f1 == expected_f1.max()]))


def _compute_features(log_odds: Sequence[float]) -> list[float]:
    mean = float(np.mean(log_odds))
    return [mean, log_odds[0] - mean, min(log_odds) - mean]


def _fit_regression(features: np.ndarray, labels: np.ndarray) -> YesNoCalibration:
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(alpha=1 / 0.3).fit(features, labels)
    weights = (*model.coef_[0].tolist(), float(model.intercept_[0]))
    return YesNoCalibration(weights, select_threshold(model.predict_proba(features)[:, 1]))
