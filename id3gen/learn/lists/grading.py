"""Dividing a settled list's rules into finer grades of risk.

The search asks much of a rule, since it takes the luckiest of very many, and a rule put high in
the list mixes rows from all below it. A grade only divides one rule's rows, by a test that is
beyond doubt on the whole table and points the same way within the rule. That takes less evidence.
"""

from itertools import compress

import numpy as np

from id3gen.learn.arrays import Floats
from id3gen.learn.lists.bitsets import Bits
from id3gen.learn.lists.cost import gained_bits
from id3gen.learn.lists.decision_list import DecisionList
from id3gen.learn.lists.vocabulary import Vocabulary
from id3gen.learn.tree.impurity import bits

_LEAST_BITS = 2.0
LEAST_ROWS = 15  # on each side, or its rate is a guess
_LEAST_ERRORS = 2  # fencing in a single row is no grade
_LEAST_AUC = 0.0008  # that each condition of a grade must add
_SEVERAL = 5
_CHANCE_BITS = 1.5  # for each rule; twice what chance gains on average
_TRIES = 30  # grades that break a limit, before grading ends


def graded(listed: DecisionList, vocabulary: Vocabulary, room: int | None) -> DecisionList:
    scale = listed.cost.scale  # a sample's labels are thinned unequally
    if _errs_evenly(listed.counts * (scale / scale.max())[:, None]):
        return listed
    whole = listed.counts.sum(axis=1)[:, None]
    tests, rows, leaning = telling_tests(listed, vocabulary)
    if not tests:
        return listed
    worth = np.zeros((len(tests), len(listed.rules)))  # the AUC gained for each condition
    changed = listed.layout.everything
    tries = _TRIES
    while tries and len(listed.rules) != room:
        if changed.any():
            rules, parts = listed.shares(rows, changed)
            sizes = np.array([len(listed.rules[at]) + 1 for at in rules])
            gains = _auc_gained(parts, listed.counts[:, None, rules], whole, leaning)
            worth[:, rules] = np.where(sizes <= vocabulary.most_tests, gains / sizes, 0).round(9)
        test, at = map(int, np.unravel_index(worth.argmax(), worth.shape))
        if worth[test, at] < _LEAST_AUC:
            break
        worth[test, at] = 0
        reaching = listed.reaching(at)
        decided = listed.covers[at] & reaching
        rule = vocabulary.shortest(vocabulary.joined(listed.rules[at], tests[test]), reaching)
        longer = listed.inserted(at, rule, vocabulary.cover(rule))
        if longer.is_allowed:
            listed, changed, worth = longer, decided, np.insert(worth, at, 0, axis=1)
        else:
            changed, tries = np.zeros_like(decided), tries - 1
    return listed


def telling_tests(listed: DecisionList, vocabulary: Vocabulary) -> tuple[list[int], Bits, Floats]:
    """The tests that are beyond doubt on the whole table, their rows, and how those lean."""
    whole = listed.counts.sum(axis=1)[:, None]
    tests = vocabulary.single_tests()
    rows = vocabulary.rows_of(tests)
    overall = listed.layout.by_label(rows)
    leaning = _leaning(overall, whole)
    telling = gained_bits(overall, whole) > [vocabulary.length((test,)) for test in tests]
    if listed.cost.falling:  # the riskier part must be the one that goes above
        telling &= leaning[1] > 0
    return list(compress(tests, telling)), rows[telling], leaning[:, telling]


def _errs_evenly(counts: Floats) -> bool:
    """Whether several rules are all wrong equally often. What they miss is then plain noise."""
    right = counts.max(axis=0)
    outcomes = np.stack([right, counts.sum(axis=0) - right])
    uneven = bits(outcomes.sum(axis=1, keepdims=True)).sum() - bits(outcomes).sum()
    return len(right) >= _SEVERAL and bool(uneven < _CHANCE_BITS * len(right))


def _leaning(part: Floats, whole: Floats) -> Floats:
    """By label: how far a part's rows exceed their share of the whole, times the whole's size."""
    leaning: Floats = part * whole.sum(axis=0) - whole * part.sum(axis=0)
    return leaning


def _auc_gained(parts: Floats, counts: Floats, whole: Floats, overall: Floats) -> Floats:
    """[test, rule]: the share of the pairs of unlike rows that a division would put in order."""
    leaning, size = _leaning(parts, counts), parts.sum(axis=0)
    errors = counts.sum(axis=0) - counts.max(axis=0)
    least_bits = np.maximum(np.log2(errors + 1) / 2 - 1, _LEAST_BITS)  # as in BIC
    is_sound = (
        ((leaning * overall[:, :, None]).sum(axis=0) > 0)
        & (np.minimum(size, counts.sum(axis=0) - size) >= LEAST_ROWS)
        & (gained_bits(parts, counts) >= least_bits)
        & (errors >= _LEAST_ERRORS)
    )
    pairs = (whole * (whole.sum() - whole)).sum()
    return np.where(is_sound, np.abs(leaning).sum(axis=0) / 2 / pairs, 0)
