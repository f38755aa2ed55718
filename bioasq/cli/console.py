"""Log messages and progress bars on stderr, so that stdout holds only results."""

import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from bioasq.core.log import logger
from bioasq.core.progress import Advance, progress_display


class _StderrHandler(logging.Handler):
    """Looks `sys.stderr` up for each message, since a progress bar replaces it."""

    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr, flush=True)


@contextmanager
def report_to_stderr() -> Iterator[None]:
    with ExitStack() as cleanup:
        handler = _StderrHandler()
        cleanup.callback(logger.removeHandler, handler)
        cleanup.callback(logger.setLevel, logger.level)
        cleanup.callback(setattr, logger, "propagate", logger.propagate)
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
        # Some libraries add a handler to the root logger, which would repeat every message.
        logger.propagate = False
        if sys.stderr.isatty():
            cleanup.enter_context(progress_display.set(_draw_progress_bar))
        yield


@contextmanager
def _draw_progress_bar(description: str, total: float) -> Iterator[Advance]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(description), total=total)
        yield lambda amount: bar.advance(task, amount)
