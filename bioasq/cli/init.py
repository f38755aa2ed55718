from pathlib import Path

import click

from bioasq.api.scaffold import create_workspace
from bioasq.cli.common import DIRECTORY_PATH
from bioasq.core.log import logger


@click.command()
@click.argument("directory", type=DIRECTORY_PATH, default=".")
@click.option("--demo", is_flag=True, help="Add and index the fictional sample.")
@click.pass_obj
def command(start: Path, directory: Path, demo: bool) -> None:
    """Create a workspace in DIRECTORY."""
    workspace = create_workspace(start / directory, demo)
    click.echo(workspace.root)
    if demo:
        logger.info("Try `bioasq run --batch 3 --system 2` there.")
    else:
        logger.info(f"Put BioASQ's files into {workspace.data}; run `bioasq fetch pubmed` there.")
