import json

import click

from bioasq.cli.common import complete_system_name, find_workspace
from bioasq.pipeline.tables import Section, load_system_tables, resolve_system_table


@click.command()
@click.argument("name", required=False, shell_complete=complete_system_name)
@click.option("--synergy", is_flag=True, help="Synergy's systems instead of Task B's.")
def command(name: str | None, synergy: bool) -> None:
    """List the systems, or print the whole table of one."""
    workspace = find_workspace()
    section: Section = "synergy" if synergy else "systems"
    if name:
        table = resolve_system_table(workspace, section, name)
        click.echo(json.dumps(table, indent=2, default=str))
        return
    tables = load_system_tables(workspace, section)
    width = max(map(len, tables))
    for system, table in tables.items():
        click.echo(f"{system:<{width}}  {table.get('description', '')}".rstrip())
