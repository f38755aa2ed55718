import logging

import pytest
import torch

from bioasq import InputError
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.models.runtime import ModelRuntime
from bioasq.models.training import loop


@pytest.fixture
def steps(monkeypatch):
    """12 steps of 2 batches, with a checkpoint after each step."""
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    return torch.randn(12, 2, 4, 3, generator=torch.Generator().manual_seed(1))


@pytest.fixture
def trainer(workspace, tmp_path):
    """Trains a small regression network, and returns its flattened parameters and the log."""

    def train_network(
        checkpoint_name, steps, interrupt_at=None, precision="fp32", dropout=0.5, stopping=None
    ):
        workspace.config_path.write_text(f"precision = '{precision}'")
        runtime = ModelRuntime(WorkspaceDirectory(workspace.root))
        torch.manual_seed(0)
        network = torch.nn.Sequential(
            torch.nn.Linear(3, 8), torch.nn.Dropout(dropout), torch.nn.Linear(8, 1)
        )

        def compute_loss(batch, log):
            if len(log["loss"]) == interrupt_at:
                raise KeyboardInterrupt
            log["batch_count"] = log.get("batch_count", 0) + 1
            return (network(batch)[:, 0] - batch.sum(1)).square().mean()

        # A constant rate under early stopping makes runs of different lengths comparable.
        run = loop.TrainingRun(
            "test", tmp_path / checkpoint_name, 1, runtime, None if stopping else 0.1
        )
        rates = [(network.parameters(), 0.01)]
        log = loop.fit_network(network, rates, steps, compute_loss, run, early_stopping=stopping)
        return torch.nn.utils.parameters_to_vector(network.parameters()), log

    return train_network


def make_early_stopping(held_out_losses):
    return loop.EarlyStopping(iter(held_out_losses).__next__, steps_per_epoch=2, patience=2)


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_a_resumed_run_equals_an_uninterrupted_run(trainer, steps, caplog, precision):
    expected, expected_log = trainer("a", steps, precision=precision)
    with pytest.raises(KeyboardInterrupt):
        trainer("b", steps, interrupt_at=7, precision=precision)
    with caplog.at_level(logging.INFO, "bioasq"):
        parameters, log = trainer("b", steps, precision=precision)
    assert "after step 7" in caplog.text
    assert torch.equal(parameters, expected)
    assert log == expected_log


@pytest.mark.parametrize("interrupt_at", [None, 5])
def test_early_stopping_restores_the_best_epoch_also_after_resuming(trainer, steps, interrupt_at):
    expected, _ = trainer("a", steps[:4], stopping=make_early_stopping([3.0, 1.0]))
    stopping = make_early_stopping([3.0, 1.0, 2.0, 1.0, 0.0])
    if interrupt_at:
        with pytest.raises(KeyboardInterrupt):
            trainer("b", steps, interrupt_at, stopping=stopping)
    parameters, log = trainer("b", steps, stopping=stopping)
    assert (log["held_out_losses"], len(log["loss"])) == ([3.0, 1.0, 2.0, 1.0], 8)
    assert torch.equal(parameters, expected)


@pytest.mark.parametrize("suffix", [b"", b"?" * 9])
def test_a_corrupt_checkpoint_restarts_training(trainer, tmp_path, steps, suffix):
    expected, _ = trainer("a", steps)
    (tmp_path / "a").write_bytes((tmp_path / "a").read_bytes()[:-9] + suffix)
    assert torch.equal(trainer("a", steps)[0], expected)


def test_accumulated_batches_equal_one_large_batch(trainer, steps):
    accumulated, _ = trainer("a", steps, dropout=0)
    expected, _ = trainer("b", steps.reshape(12, 1, 8, 3), dropout=0)
    assert torch.allclose(accumulated, expected, atol=1e-5)


def test_divergence_is_an_error(trainer, steps):
    with pytest.raises(InputError, match="diverged"):
        trainer("a", steps * 1e30)
