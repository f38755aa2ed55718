import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from bioasq.cli import main
from bioasq.core.workspace import WorkspaceDirectory

# One thread per process, so that parallel tests do not compete for cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The directory of real BioASQ files, from BIOASQ_TEST_DATA."""
    directory = os.environ.get("BIOASQ_TEST_DATA")
    if not directory:
        pytest.skip("set BIOASQ_TEST_DATA to a directory of real BioASQ files")
    return Path(directory).resolve()


@pytest.fixture(scope="session")
def cli():
    """A function that runs `bioasq` in this process. An uncaught exception fails the test."""

    def invoke_cli(*arguments, **options):
        argv = [str(argument) for argument in arguments]
        return CliRunner().invoke(main, argv, catch_exceptions=False, **options)

    return invoke_cli


@pytest.fixture
def workspace(tmp_path):
    """An empty workspace."""
    root = tmp_path / "workspace"
    (root / "data").mkdir(parents=True)
    (root / "bioasq.toml").touch()
    return WorkspaceDirectory(root)


@pytest.fixture(scope="session")
def tiny_models(tmp_path_factory):
    """The directory of a randomly initialized model, by role."""
    from tests.tiny_models import build_tiny_models

    return build_tiny_models(tmp_path_factory.mktemp("tiny-models"))


@pytest.fixture(scope="session")
def tiny_settings(tiny_models):
    """The lines of bioasq.toml that select `tiny_models`."""
    return "".join(f"models.{role} = '{directory}'\n" for role, directory in tiny_models.items())


@pytest.fixture(scope="session")
def tiny_encoder(tiny_models):
    return tiny_models["encoder"]


@pytest.fixture(scope="session")
def trained_sample(tmp_path_factory, cli, tiny_settings):
    """The sample workspace, indexed, with system 2's rerankers trained on the tiny encoder."""
    root = tmp_path_factory.mktemp("sample") / "workspace"
    assert cli("init", root, "--demo").exit_code == 0
    (root / "bioasq.toml").write_text(tiny_settings)
    result = cli("-C", root, "train", "--system", "2", "--phase", "A")
    assert result.exit_code == 0, result.output
    return root


@pytest.fixture
def sample(tmp_path, trained_sample):
    """A copy of `trained_sample` that a test may modify."""
    return WorkspaceDirectory(shutil.copytree(trained_sample, tmp_path / "sample"))
