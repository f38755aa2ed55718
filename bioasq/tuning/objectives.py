"""Scores one trial: through the pipeline, or by simulating BM25 on cached candidates."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from bioasq.core.records import GoldQuestion
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.pipeline.rank_fusion import fuse_retrievers
from bioasq.pipeline.systems import System
from bioasq.pipeline.training import train_systems
from bioasq.stages.context import Context
from bioasq.stages.protocols import Dependent
from bioasq.tuning.holdout import split_questions
from bioasq.tuning.metrics import MAP, score_rankings, select_metric
from bioasq.tuning.questions import TuningDataset, filter_scorable
from bioasq.tuning.ranges import TunableSystem
from bioasq.tuning.simulation import probing
from bioasq.tuning.simulation.planning import limit_depth
from bioasq.tuning.space import ParameterValues, get_initial_values
from submissions.scoring.measures import ScoreRow


class TrialObjective:
    """Maps parameter values to the metric on the tuning questions.

    With a `plan`, calling it gives a simulated estimate, which needs no Java once it is cached.
    """

    def __init__(
        self,
        workspace_root: Path,
        corpus_name: str | None,
        tunable_system: TunableSystem,
        dataset: TuningDataset,
        plan: probing.ProbePlan | None = None,
    ) -> None:
        self._arguments = (workspace_root, corpus_name, tunable_system, dataset, plan)
        self._model_settings: list[object] = []
        self.tunable_system, self.plan = tunable_system, plan
        self.metric = select_metric(tunable_system.space)
        self.dataset = filter_scorable(dataset, self.metric)
        self.tuning_questions, self.held_out_questions = split_questions(self.dataset.questions)
        workspace = WorkspaceDirectory(workspace_root)
        self.context = Context(workspace, corpus_name, dataset.edition, self.dataset.questions)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker's copy opens the workspace and loads the models for itself."""
        return type(self), self._arguments

    def __call__(self, values: ParameterValues) -> float:
        if not self.plan:
            return self.score_exactly(values)
        system = self.build_system(values)
        runs = [
            probing.simulate_retrieval(step.stage, self._simulated_questions)
            for step in system.get_steps("retrieve")
        ]
        rankings = [fuse_retrievers(system, row) for row in zip(*runs, strict=True)]
        return MAP.aggregate_rows(score_rankings(self.tuning_questions, rankings))

    def build_system(self, values: ParameterValues) -> System:
        system = self.tunable_system.build_system(values, self.context.workspace)
        system = system.select_slots(self.metric.slots)
        return limit_depth(system) if self.metric is MAP else system

    def prepare(self) -> None:
        """Train the first trial's models and probe the index, so that workers find both stored."""
        initial_values = get_initial_values(self.tunable_system.space)
        train_systems([self.build_system(initial_values)], self.context)
        if self.plan:
            self(initial_values)

    def score_exactly(self, values: ParameterValues) -> float:
        return self.metric.aggregate_rows(self.compute_rows(values, self.tuning_questions))

    def compute_rows(
        self, values: ParameterValues, questions: Sequence[GoldQuestion]
    ) -> list[ScoreRow]:
        """Train and run the system as `run` would, and score each question."""
        system = self.build_system(values)
        model_settings: list[object] = [
            (step.name, step.settings) for step in system.steps if isinstance(step.stage, Dependent)
        ]
        if model_settings != self._model_settings:
            # Other settings may load other models, which would accumulate over the trials.
            self.context.runtime.release_models()
            self._model_settings = model_settings
        train_systems([system], self.context)
        return self.metric.compute_rows(system, questions, self.context)

    @cached_property
    def _simulated_questions(self) -> list[probing.SimulatedQuestion]:
        assert self.plan
        inputs = [question.to_question() for question in self.tuning_questions]
        return probing.load_simulated_questions(inputs, self.plan, self.context)
