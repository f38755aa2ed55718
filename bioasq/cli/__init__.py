"""The `bioasq` command. A subcommand's module is imported only when it is called."""

from importlib import import_module
from pathlib import Path
from typing import Any

import click
from click.shell_completion import CompletionItem

from bioasq.api.outputs import UsageError
from bioasq.cli.console import report_to_stderr
from bioasq.core.errors import InputError
from bioasq.core.version import __version__

# Each is the `command` of the module with its name.
COMMANDS = {
    "init": "Create a workspace.",
    "fetch": "Download PubMed's baseline and update files.",
    "index": "Read abstracts into the corpus and its index.",
    "search": "Search the corpus.",
    "show": "Print one document.",
    "systems": "List the systems that can be run.",
    "train": "Train a system's models ahead of the deadline.",
    "tune": "Search for a system's best settings.",
    "doctor": "Check that a run would work.",
    "run": "Write a validated submission.",
    "validate": "Check, or repair, anyone's submission.",
    "score": "Compute a submission's official measures.",
    "leaderboard": "Compare every submission in the workspace.",
    "cache": "Show the disk usage, or prune the cache.",
    "summarize": "Summarize documents of your own with RAMSES.",
    "fuse": "Merge submissions or TREC runs by reciprocal rank fusion.",
    "trec": "Export to, and import from, TREC format.",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"bioasq.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except UsageError as error:
            raise click.UsageError(str(error)) from None
        except (InputError, OSError) as error:
            raise click.ClickException(str(error)) from None
        except MemoryError:
            raise click.ClickException("Out of memory. Finished work is kept.") from None

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        """Without importing every command for its help."""
        names = [name for name in COMMANDS if name.startswith(incomplete)]
        commands = [CompletionItem(name, help=COMMANDS[name]) for name in names]
        return commands + click.Command.shell_complete(self, ctx, incomplete)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "-C",
    "directory",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=".",
    help="The workspace, if it is not the current directory or one above it.",
)
@click.version_option(__version__, prog_name="bioasq")
@click.pass_context
def main(context: click.Context, directory: Path) -> None:
    """From BioASQ's official files to a valid submission."""
    context.obj = directory
    context.with_resource(report_to_stderr())
