import pytest

from obbydsl.sim.device import resolve_device
from obbyrl.hardware import computing_on


@pytest.fixture(autouse=True)
def one_torch_thread():
    """On a busy machine, torch's threads make small operations many times slower."""
    with computing_on(resolve_device("cpu")):
        yield
