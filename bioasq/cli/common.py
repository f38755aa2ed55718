"""Options and lookups that several commands share."""

import sys
from pathlib import Path
from typing import get_args

import click

from bioasq.api.scaffold import open_workspace
from bioasq.core.errors import InputError
from bioasq.core.records import Phase
from bioasq.core.workspace import WorkspaceDirectory

POSITIVE_INT = click.IntRange(min=1)
ANY_PATH = click.Path(path_type=Path)
DIRECTORY_PATH = click.Path(file_okay=False, path_type=Path)
FILE_PATH = click.Path(dir_okay=False, path_type=Path)
PHASE_CHOICE = click.Choice(get_args(Phase), case_sensitive=False)


def _connect_cluster(context: click.Context, option: click.Parameter, address: str | None) -> None:
    if address and not context.resilient_parsing:
        from bioasq.core.cluster import connect_cluster

        context.with_resource(connect_cluster(address))


def _confirm_training() -> bool:
    return sys.stdin.isatty() and click.confirm("Train now?", err=True)


corpus_option = click.option("--corpus", metavar="NAME", help="[default: the one in bioasq.toml]")
search_corpus_option = click.option(
    "--corpus", help="Search this corpus. Models are still trained on the main one."
)
run_feedback_option = click.option(
    "--feedback", type=ANY_PATH, multiple=True, help="Instead of that in data/. May be repeated."
)
train_option = click.option(
    "--train",
    "consent",
    is_flag=True,
    callback=lambda _context, _option, is_set: is_set or _confirm_training,
    help="Train what is missing, however long.",
)
cluster_option = click.option(
    "--cluster",
    metavar="ADDRESS",
    expose_value=False,
    callback=_connect_cluster,
    help="Distribute parsing, encoding and reranking over this Ray cluster.",
)


def find_workspace() -> WorkspaceDirectory | None:
    return WorkspaceDirectory.find(click.get_current_context().obj)


def require_workspace() -> WorkspaceDirectory:
    return open_workspace(click.get_current_context().obj)


def complete_system_name(context: click.Context, option: click.Parameter, prefix: str) -> list[str]:
    from bioasq.pipeline.tables import load_system_tables

    # No command has run yet, so the directory is still only an option.
    workspace = WorkspaceDirectory.find(context.find_root().params.get("directory") or Path())
    try:
        tables = load_system_tables(workspace, "systems") | load_system_tables(workspace, "synergy")
    except InputError, OSError:
        return []
    return [name for name in tables if name.startswith(prefix)]
