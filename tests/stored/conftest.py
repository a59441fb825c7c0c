import shutil

import pytest

from tests.stored.make import FOLDER, serving


@pytest.fixture
def stored(folder):
    """Works in a copy of the stored files, and gives the server that they were made with."""
    shutil.copytree(FOLDER, folder, dirs_exist_ok=True)
    with serving() as server:
        yield server
