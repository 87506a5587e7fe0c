from pathlib import Path

import pytest

from obbydsl import load_level
from obbydsl.view import has_opengl


@pytest.fixture(scope="session")
def showroom():
    return load_level(Path(__file__).with_name("showroom.obby"))


@pytest.fixture
def opengl():
    if not has_opengl():
        pytest.skip("needs OpenGL")
