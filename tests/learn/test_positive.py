"""Rules for one label: a falling list, cuts that nest, and directions that hold for all pairs."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from id3gen import train
from id3gen.common.errors import InputError
from id3gen.evaluate.performance import Performance
from id3gen.learn.methods import learn
from id3gen.learn.options import LearnOptions
from id3gen.rules.cells import as_number
from id3gen.rules.columns import NumberColumn
from id3gen.rules.values import named_values
from tests.learn.made_up import dataset_of, deciding, loans, mixed_frame, rules_of


@pytest.fixture(scope="module")
def dataset():
    return dataset_of(loans(4000))


def rates(ruleset):
    return np.array([r.probabilities.get(ruleset.target.positive, 0) for r in ruleset.rules])


def flags(ruleset):
    return np.array([rule.then == ruleset.target.positive for rule in ruleset.rules])


def test_the_list_falls_and_ranks_a_rare_label(dataset):
    learned = learn(dataset, LearnOptions(positive="BAD"))
    ruleset = learned.ruleset
    assert ruleset.target.positive == "bad"
    assert (np.diff(rates(ruleset)) <= 0).all()
    assert Performance.on(ruleset, dataset_of(loans(4000, seed=1))).auc > 0.78
    assert any(rule.then == "bad" and rule.confidence < 0.5 for rule in ruleset.rules)
    assert f"by the top {flags(ruleset).sum()} rules" in learned.notes[-1]


CUTS = {
    "flag_at_most": [0, 0.03, 0.1, 0.3, 1],
    "catch_at_least": [0, 0.2, 0.5, 0.8, 1],
    "min_confidence": [1, 0.5, 0.2, 0.05, 0],
    "class_weight": [{"bad": weight} for weight in (0, 1, 4, 20, 1000)],
}


@pytest.mark.parametrize("option", CUTS)
def test_cuts_nest_and_leave_the_list_alone(dataset, option):
    plain = [(rule.when, rule.counts) for rule in rules_of(dataset, positive="bad").rules]
    sizes = []
    for value in CUTS[option]:
        ruleset = rules_of(dataset, positive="bad", **{option: value})
        assert [(rule.when, rule.counts) for rule in ruleset.rules] == plain
        size = flags(ruleset).sum()
        assert flags(ruleset)[:size].all()
        sizes.append(size)
        result = Performance.on(ruleset, dataset)
        steps = result.curve("bad").steps
        if option == "flag_at_most":
            assert result.flagged == max([0, *(s.flagged for s in steps if s.flagged <= value)])
        elif option == "catch_at_least" and value:
            assert result.confusion.recall["bad"] == min(
                s.caught for s in steps if s.caught >= value
            )
        elif option == "min_confidence":
            assert (flags(ruleset) == (rates(ruleset) >= value)).all()
    assert sizes == sorted(sizes) and len(set(sizes)) >= 4


@pytest.mark.parametrize("seed", range(4))
def test_a_budget_below_the_top_rule_flags_a_part_of_it(seed):
    """Within the risky group no feature tells enough for a grade. Outside it, each does."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.random((8000, 4)).round(2), columns=list("abcd"))
    risk = np.where(frame.a > 0.9, 0.5, 0.2 * frame[["b", "c", "d"]].mean(axis=1) ** 2 * 3)
    labels = np.where(rng.random(len(frame)) < risk, "bad", "good")
    rows = pd.concat([frame, frame.mask(rng.random(frame.shape) < 0.3)])
    wider = train(frame, labels, positive="bad").decide(rows) == 0
    top = wider[: len(frame)].mean()
    assert top > 0.05
    for share in (0.95 * top, 0.3 * top):
        model = train(frame, labels, positive="bad", flag_at_most=share)
        flagged = model.predict(rows) == "bad"
        assert 0.4 * share <= flagged[: len(frame)].mean() <= share
        assert wider[flagged].all() and (np.diff(rates(model.ruleset)) <= 0).all()
        wider = flagged


@pytest.mark.parametrize("seed", range(8))
def test_directions_hold_for_every_pair_of_rows(seed):
    """The labels follow no direction, and rows are paired across every threshold in the rules."""
    rng = np.random.default_rng(seed)
    rows = 70_000 if seed == 0 else 1200
    weights = rng.random(rows) + 0.1 if seed % 2 else None
    table = dataset_of(mixed_frame(rows, seed), weight=weights)
    names = rng.permutation(["size", "cost", "count", "sold", "day"]).tolist()
    ruleset = rules_of(table, positive="L1", increasing=names[:2], decreasing=names[2:4])
    assert (np.diff(rates(ruleset)) <= 0).all()
    assert ruleset.tests.keys() & names[:4]
    probes = dataset_of(mixed_frame(1500, seed + 100))
    for name, sign in zip(names, (1, 1, -1, -1), strict=False):
        feature = ruleset.feature[name]
        assert feature.direction == ("increasing" if sign > 0 else "decreasing")
        ends = [
            as_number(end) for test in ruleset.tests.get(name, ()) for end in named_values(test)
        ]
        cells = [0, 1] if name == "sold" else sorted({-1e9, *ends, 1e9})
        columns = ({name: NumberColumn(np.full(1500, x), feature.type)} for x in cells[::sign])
        decided = [deciding(ruleset, replace(probes, columns=probes.columns | c)) for c in columns]
        for safer, riskier in pairwise(decided):
            assert (rates(ruleset)[riskier] >= rates(ruleset)[safer]).all()
            assert (flags(ruleset)[riskier] >= flags(ruleset)[safer]).all()


def test_an_ordered_category_takes_a_direction():
    frame, grades = loans(3000), ["poor", "fair", "good"]
    codes = np.digitize(frame.pop("income"), [40, 60])
    frame["grade"] = pd.Categorical.from_codes(codes, grades, ordered=True)
    ruleset = train(frame, "y", positive="bad", decreasing=["grade"]).ruleset
    assert ruleset.feature["grade"].direction == "decreasing"
    assert {test.values for test in ruleset.tests["grade"]} <= {("poor",), ("poor", "fair")}


def test_rules_below_the_cut_give_their_commonest_other_label():
    ruleset = rules_of(dataset_of(mixed_frame(1500)), positive="L2", flag_at_most=0.1)
    below = [rule for rule in ruleset.rules if rule.then != "L2"]
    assert {rule.then for rule in below} == {"L0", "L1"}
    for rule in below:
        assert rule.counts.get(rule.then, 0) == max(rule.counts.get(k, 0) for k in ("L0", "L1"))


def test_limits_hold_with_a_positive_label(dataset):
    rules = rules_of(dataset, positive="bad", max_rules=4, min_support=150, max_depth=1).rules
    assert len(rules) == 4
    assert all(rule.support >= 150 and len(rule.when) == 1 for rule in rules[:-1])


def test_order_of_rows_changes_no_rule(dataset):
    turned = dataset.take(np.arange(len(dataset.labels))[::-1])
    assert rules_of(turned, positive="bad") == rules_of(dataset, positive="bad")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"positive": "badd"}, 'Did you mean "bad"'),
        ({"flag_at_most": 0.1}, "give positive"),
        ({"decreasing": ["income"]}, "give positive"),
        ({"positive": "bad", "flag_at_most": 10}, "from 0 to 1"),
        ({"positive": "bad", "flag_at_most": 0.1, "catch_at_least": 0.5}, "Give one"),
        ({"positive": "bad", "increasing": ["incom"]}, 'Did you mean "income"'),
        ({"positive": "bad", "increasing": ["home"]}, "no order"),
        ({"positive": "bad", "increasing": [3]}, "names of features"),
        ({"positive": "bad", "increasing": "late", "decreasing": ["late"]}, "both"),
        ({"positive": "bad", "method": "pruned"}, "ordered list"),
    ],
    ids=str,
)
def test_bad_options_are_explained(dataset, options, message):
    with pytest.raises(InputError, match=message):
        learn(dataset, LearnOptions(**options))


def test_the_positive_label_needs_rows_on_both_sides(dataset):
    for label, message in ((0, "every row"), (1, "no row")):
        with pytest.raises(InputError, match=message):
            rules_of(dataset.take(np.flatnonzero(dataset.labels == label)), positive="bad")
