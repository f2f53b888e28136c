"""Where rows are plenty, a planted tree comes back whole, whatever its shape."""

import numpy as np
import pandas as pd
import pytest

import id3gen
from benchmarks.families import Family, table_of

ROWS = 80_000
SHAPES = {
    "many-way": Family(values=(2, 6)),
    "two sets": Family(depth=5, values=(4, 8), branches=2),
    "many labels": Family(depth=3, labels=60),
    "some numbers": Family(depth=3, values=(2, 6), numbers=6),
}


def frame_of(x):
    return pd.DataFrame(x, columns=[f"c{at}" for at in range(x.shape[1])])


def trained(table, frame=None, **options):
    frame = frame_of(table.x).assign(y=table.y) if frame is None else frame
    categorical = ["y", *(f"c{at}" for at in table.categorical)]
    return id3gen.train(frame, "y", categorical=categorical, **options)


@pytest.mark.parametrize("family", SHAPES.values(), ids=SHAPES)
@pytest.mark.parametrize(("method", "rules_a_leaf"), [("auto", 1.2), ("pruned", 3)])
def test_a_planted_tree_comes_back(family, method, rules_a_leaf):
    table = table_of(family, ROWS)
    model = trained(table, method=method)
    assert (model.predict(frame_of(table.test_x)) == table.truth).mean() > 0.99
    assert len(model.rules) < rules_a_leaf * table.leaves


@pytest.mark.parametrize("seed", range(3))
def test_a_threshold_that_gains_nothing_itself_comes_first(seed):
    """Either side of it has the same share of each label, and a feature of its own."""
    rng = np.random.default_rng(seed)
    x = rng.random((ROWS, 6))
    truth = np.where(x[:, 0] > 0.37, x[:, 1] > 0.5, x[:, 2] > 0.5)
    model = id3gen.train(frame_of(x).assign(y=truth != (rng.random(ROWS) < 0.2)), method="pruned")
    assert {rule.when[0].feature for rule in model.rules if rule.when} == {"c0"}
    assert (model.predict(frame_of(x)) == truth).mean() > 0.99


def test_the_order_of_rows_and_columns_plays_no_part():
    table = table_of(SHAPES["many-way"], ROWS)
    frame = frame_of(table.x).assign(y=table.y)
    assert trained(table, frame.iloc[::-1, ::-1]).rules == trained(table, frame).rules


@pytest.mark.parametrize("labels", [2, 60])
def test_plenty_of_noise_gives_no_rule(labels):
    table = table_of(Family(depth=0, labels=labels, noise=1, numbers=2), ROWS)
    assert len(trained(table).rules) == 1


def test_overlapping_rules_are_not_written_out_as_their_tree():
    rng = np.random.default_rng(0)
    x = rng.integers(3, size=(ROWS, 21))
    truth = (x.reshape(ROWS, 7, 3) == 0).all(axis=2).any(axis=1)
    frame = frame_of(x).assign(y=truth != (rng.random(ROWS) < 0.05))
    model = id3gen.train(frame, categorical=list(frame))
    assert len(model.rules) == 8
    assert (model.predict(frame) == truth).all()


def test_graded_risks_keep_a_short_list():
    rng = np.random.default_rng(0)
    x = rng.integers(5, size=(ROWS, 8))
    odds = np.exp((x - 2) @ np.linspace(1, 0.2, 8))
    frame = frame_of(x).assign(y=rng.random(ROWS) < odds / (1 + odds))
    assert len(id3gen.train(frame, categorical=list(frame)).rules) < 64


def test_an_exclusive_or_is_found_among_many_columns():
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=(ROWS, 20))
    frame = frame_of(x).assign(y=(x[:, 7] != x[:, 13]) != (rng.random(ROWS) < 0.1))
    assert set(id3gen.train(frame, categorical=list(frame)).ruleset.tests) == {"c7", "c13"}
