"""Creating and opening a workspace."""

import shutil
from pathlib import Path

from bioasq.core.errors import InputError
from bioasq.core.files import write_atomically
from bioasq.core.workspace import CONFIG_NAME, WorkspaceDirectory

SAMPLE_DIRECTORY = Path(__file__).with_name("sample")
_DEMO_MARKER = "# This workspace holds the fictional sample.\n"

_CONFIG_TEMPLATE = """\
# Put BioASQ's files into data/, as downloaded. Every setting here is optional.

# corpus = "pubmed"
# profile = "compact"            # or "biomedical"
# train_editions = [1, 2, 3]     # by default, every edition before the one being run

# [models]
# encoder = "a/hub-name"         # or a directory

# [systems.mine]
# extends = "2"
# retrieve.bm25.k1 = 0.9
"""


def open_workspace(start: Path) -> WorkspaceDirectory:
    """The workspace in `start` or above it."""
    if workspace := WorkspaceDirectory.find(start):
        return workspace
    raise InputError(
        f"No {CONFIG_NAME} in {start.resolve()} or above it. "
        "Make a workspace with `bioasq init DIR`, or name one with `bioasq -C DIR`."
    )


def create_workspace(path: Path, demo: bool) -> WorkspaceDirectory:
    """Existing files are kept. `demo` adds and indexes the sample."""
    workspace = WorkspaceDirectory(path)
    config_path = workspace.config_path
    has_config = config_path.exists()
    is_demo = has_config and config_path.read_bytes().startswith(_DEMO_MARKER.encode())
    if demo and not is_demo and (has_config or any(workspace.data.glob("*"))):
        raise InputError(
            f"{path} is in use already, and the fictional sample would mix with real data. "
            "Name a new directory."
        )
    workspace.data.mkdir(parents=True, exist_ok=True)
    if not has_config:
        write_atomically(config_path, (_DEMO_MARKER * demo + _CONFIG_TEMPLATE).encode())
    if demo:
        from bioasq.corpus.build import add_to_corpus

        shutil.copytree(SAMPLE_DIRECTORY, path, dirs_exist_ok=True, copy_function=_copy_if_missing)
        add_to_corpus(workspace, workspace.config.corpus, [path / "pubmed"], None)
    return workspace


def _copy_if_missing(source: str, destination: str) -> None:
    if not Path(destination).exists():
        write_atomically(Path(destination), Path(source).read_bytes())
