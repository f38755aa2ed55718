"""The logger through which every package reports. Only the CLI and workers attach a handler."""

import logging

logger = logging.getLogger("bioasq")
