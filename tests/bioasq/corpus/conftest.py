import logging

import pytest


@pytest.fixture(autouse=True)
def info_log_level(caplog):
    caplog.set_level(logging.INFO, "bioasq")
