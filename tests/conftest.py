import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data_folder():
    """The folder that holds uci/, textbook/ and reference/."""
    folder = os.environ.get("ID3GEN_DATA")
    if not folder:
        pytest.skip("set ID3GEN_DATA to a folder with uci/, textbook/ and reference/ tables")
    return Path(folder)
