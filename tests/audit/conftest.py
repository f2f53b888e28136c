import pytest

import id3gen
from tests.support import TENNIS


@pytest.fixture
def tennis(tmp_path):
    """The path of the textbook's rules."""
    id3gen.train(TENNIS, method="id3").save(tmp_path / "tennis.yaml")
    return tmp_path / "tennis.yaml"
