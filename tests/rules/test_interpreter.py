import weakref

import numpy as np

from id3gen.collector import collector_paused
from id3gen.rules.columns import NumberColumn
from id3gen.rules.interpreter import Interpreter
from tests.trees import overlapping_list


def test_a_batch_is_freed_at_once():
    """A reference cycle would keep each batch of a long file until the collector next ran."""
    ruleset = overlapping_list(20)
    numbers = np.zeros(10)
    watched = weakref.ref(numbers)
    with collector_paused():
        Interpreter(ruleset).decide(dict.fromkeys(ruleset.tests, NumberColumn(numbers)), 10)
        del numbers
        assert watched() is None
