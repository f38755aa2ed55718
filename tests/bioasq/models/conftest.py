import pytest

from bioasq.core.workspace import WorkspaceDirectory
from bioasq.models.runtime import ModelRuntime


@pytest.fixture
def runtime_factory(workspace):
    """Creates a runtime with a given `precision` setting."""

    def create_runtime(precision):
        workspace.config_path.write_text(f'precision = "{precision}"')
        return ModelRuntime(WorkspaceDirectory(workspace.root))

    return create_runtime
