"""Retraining beneath rules that are marked `keep`."""

from dataclasses import replace

import numpy as np
import pytest

import id3gen
from id3gen import InputError, Model
from id3gen.rules.file.loading import parse_rules
from id3gen.rules.values import Rule
from tests.random_rules import random_rows, random_ruleset
from tests.training.loans import POLICY, loans, policy


def without_stats(rule):
    return replace(rule, counts={}, support=None, lift=None, superseded_counts={})


def test_kept_rules_stay_on_top_with_their_words_and_fresh_counts():
    frame = loans()
    model = id3gen.train(frame, keep=policy())
    assert list(map(without_stats, model.rules[:2])) == list(policy().rules[1:3])
    assert "  # Section 4.\n  # raised in review\n  # Until 2030.\n  - id: R3\n" in model.to_yaml()
    assert "not kept" not in model.to_yaml()
    assert parse_rules(model.to_yaml()) == model.ruleset
    assert (model.ruleset.about, model.ruleset.target.positive) == ({"name": "loans"}, "bad")
    assert model.ruleset.feature["income"].direction == "decreasing"
    assert (model.rules[-1].id, model.rules[-1].reason) == ("last", "Nothing stands out")
    measured = model.audit(frame).data.rules
    assert [(r.support, r.counts, r.lift) for r in model.rules] == [
        (each.rows, each.counts, each.lift) for each in measured
    ]
    assert "2 rules kept (R3 and OWN); 1 rule gone (R7); " in "".join(model.notes)


def test_the_default_cannot_be_kept():
    ruleset = policy().ruleset
    rules = (*ruleset.rules[:-1], replace(ruleset.rules[-1], keep=True))
    with pytest.raises(InputError, match='"last" has no conditions'):
        id3gen.train(loans(), keep=Model(replace(ruleset, rules=rules)))


def test_the_rest_is_learned_on_the_rows_that_are_left():
    frame = loans()
    left = frame[~np.isin(policy().decide(frame), [1, 2])]
    alone = id3gen.train(left, positive="bad", decreasing=["income"])
    below = id3gen.train(frame, keep=policy()).rules[2:]
    assert [(r.when, r.then, r.counts) for r in below] == [
        (r.when, r.then, r.counts) for r in alone.rules
    ]


def test_an_id_never_gets_another_meaning():
    model, meanings = policy(), {}
    for year in range(8):
        for rule in model.rules[:-1]:
            meaning = frozenset(rule.when), rule.then
            assert meanings.setdefault(rule.id, meaning) == meaning
        limit = {"max_rules": 3} if year % 3 == 1 else {}
        trained = id3gen.train(loans(year % 5), keep=model, **limit)
        model = Model(parse_rules(trained.to_yaml()))
    assert len(meanings) > 15


def test_a_rule_that_comes_back_has_its_id_and_reason():
    first = id3gen.train(loans(), keep=policy()).ruleset
    worded = tuple(replace(rule, reason=f"For {rule.id}") for rule in first.rules)
    assert id3gen.train(loans(), keep=Model(replace(first, rules=worded))).rules == worded


@pytest.mark.parametrize("seed", range(25))
def test_any_kept_rules_come_back_and_decide_the_same_rows(seed):
    ruleset = random_ruleset(seed, most_rules=6)
    kept = tuple(replace(rule, keep=True) for rule in ruleset.rules[:-1] if rule.when)[:2]
    earlier = Model(replace(ruleset, rules=(*kept, Rule("rest", (), ruleset.rules[-1].then))))
    rows = random_rows(ruleset, seed, 200)
    labels, before = Model(ruleset).predict(rows).tolist(), earlier.decide(rows)
    rows = [{**row, "spare": at % 3} for at, row in enumerate(rows)]
    if len(kept) not in before:
        with pytest.raises(InputError, match="none is left"):
            id3gen.train(rows, labels, keep=earlier, features=["spare"])
        return
    features = ["spare", *earlier.ruleset.tests][: 1 + seed % 2 * 9]
    model = id3gen.train(rows, labels, keep=earlier, features=features)
    model = Model(parse_rules(model.to_yaml()))
    assert [(r.id, r.when) for r in model.rules[: len(kept)]] == [(r.id, r.when) for r in kept]
    assert np.minimum(model.decide(rows), len(kept)).tolist() == before.tolist()


@pytest.mark.parametrize("share", [0.05, 0.1, 0.3])
def test_the_cut_counts_the_kept_rules(share):
    frame = loans()
    flagged = id3gen.train(frame, keep=policy(), flag_at_most=share).predict(frame) == "bad"
    assert 0 < flagged.mean() <= share
    caught = id3gen.train(frame, keep=policy(), catch_at_least=2 * share).predict(frame) == "bad"
    assert caught[frame.status == "bad"].mean() >= 2 * share


def test_kept_rules_that_break_the_budget_are_reported():
    def is_reported(share):
        notes = id3gen.train(loans(), keep=policy(), flag_at_most=share).notes
        return any("which is over --flag-at-most" in note for note in notes)

    assert is_reported(0.001) and not is_reported(0.3)


def test_a_kept_rule_may_give_a_label_that_no_row_has():
    text = POLICY.replace("[bad, good]", "[bad, good, refer]").replace(
        "1}}, then: good", "1}}, then: refer"
    )
    model = id3gen.train(loans(), keep=policy(text), cv=3)
    assert model.predict([{"home": "own", "late": 0, "income": 1, "year": 1}]) == ["refer"]
    assert model.evaluation.confusion.matrix.sum() == 3000


def test_a_feature_that_the_table_types_otherwise_keeps_its_meaning():
    model = id3gen.train(
        loans(), keep=policy(POLICY.replace("type: text", "type: text, match: exact"))
    )
    assert model.ruleset.feature["home"].match == "exact"
    assert model.rules[0].support == 0
    assert not any(test.feature == "home" for rule in model.rules[2:] for test in rule.when)


def test_a_policy_that_breaks_a_direction_is_told():
    text = POLICY.replace("home: own, late: {below: 1}", "income: {below: 25000}")
    assert 'With the kept rules, "income" is declared' in "".join(
        id3gen.train(loans(), keep=policy(text)).notes
    )
