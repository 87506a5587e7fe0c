import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


def pytest_configure(config):
    config.addinivalue_line("markers", "cuda: needs a CUDA device")
    # A shell makes its background jobs ignore Ctrl-C, which some tests send.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda"):
        from obbydsl.sim.device import resolve_device

        if not resolve_device("auto").is_cuda:
            pytest.skip("no CUDA device on this machine")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of other people's data, which holds `queries` and `roblox`."""
    folder = os.environ.get("OBBY_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set OBBY_DATA to a folder of third-party levels (see docs/development.md)")
    return Path(folder)
