"""A part of a falling list's top rule, for a budget that the whole rule would break."""

import numpy as np

from id3gen.learn.lists.cost import gained_bits, rises
from id3gen.learn.lists.decision_list import DecisionList
from id3gen.learn.lists.grading import LEAST_ROWS, telling_tests
from id3gen.learn.lists.vocabulary import Vocabulary

_KEPT = 0.4, 0.9  # the least and most of its rows that one more test leaves a part


def within_budget(listed: DecisionList, vocabulary: Vocabulary, share: float) -> DecisionList:
    """With the part above the rule, if it is needed and one is found.

    No step depends on the budget, so a smaller budget's part lies within a larger one's. Only
    tests that raise the rate in the whole table are used, as the rule's own rows are few.
    """
    scale, whole = listed.cost.scale, listed.counts.sum(axis=1, keepdims=True)
    most, narrowed = share * (scale @ whole).item(), listed
    if len(listed.rules) == 1 or scale @ listed.counts[:, 0] <= most:
        return listed
    tests, rows, _ = telling_tests(listed, vocabulary)
    if not tests:
        return listed
    while (size := scale @ narrowed.counts[:, 0]) > most:
        counts, parts = narrowed.counts[:, :1], listed.layout.by_label(rows & narrowed.covers[0])
        kept = scale @ parts / size
        fits = (kept >= _KEPT[0]) & (kept <= _KEPT[1]) & (parts.sum(axis=0) >= LEAST_ROWS)
        merit = gained_bits(parts, counts).round(6) * np.where(rises(counts, parts), 1, -1)
        order = np.argsort(-merit, kind="stable")
        usable = order[fits[order]]
        rules = (vocabulary.joined(narrowed.rules[0], tests[at]) for at in usable)
        longer = (
            listed.inserted(0, rule, vocabulary.cover(rule))
            for rule in rules
            if len(rule) <= vocabulary.most_tests
        )
        if (found := next((each for each in longer if each.is_allowed), None)) is None:
            return listed
        narrowed = found
    return narrowed
