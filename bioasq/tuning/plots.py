"""Saves Optuna's history and importance plots as PNG files."""

import warnings
from collections.abc import Sequence
from pathlib import Path

from matplotlib import pyplot
from optuna import Study
from optuna.visualization.matplotlib import plot_optimization_history, plot_param_importances

from bioasq.core.files import replace_atomically
from bioasq.tuning.study import CompletedTrial


def save_plots(
    study: Study, confirmed_trials: Sequence[CompletedTrial], metric_name: str, directory: Path
) -> list[Path]:
    paths = [directory / "history.png", directory / "importance.png"]
    # Optuna changes pyplot's global style, and warns of experimental functions and small studies.
    with pyplot.rc_context(), pyplot.ioff(), warnings.catch_warnings(action="ignore"):
        axes = plot_optimization_history(study, target_name=metric_name)
        numbers, _, scores = zip(*confirmed_trials, strict=True)
        axes.plot(numbers, scores, "kx", label="Exact score")
        axes.legend(loc="lower right")
        _save_current_figure(paths[0])
        plot_param_importances(study, target_name=metric_name)
        _save_current_figure(paths[1])
    return paths


def _save_current_figure(path: Path) -> None:
    try:
        with replace_atomically(path) as temporary_path:
            pyplot.savefig(temporary_path, format="png", bbox_inches="tight")
    finally:
        pyplot.close()
