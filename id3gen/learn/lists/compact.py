"""The compact method: a short ordered list, whose rules begin as the paths of a tree.

The tree is grown on the whole table, so its thresholds are exact. The list is chosen on a
bounded sample, and the caller counts the statistics on the whole table again.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from id3gen.common import progress
from id3gen.learn.drafts import Draft
from id3gen.learn.lists.candidates import Candidates, paths_of
from id3gen.learn.lists.cost import Cost, gained_bits
from id3gen.learn.lists.decision_list import DecisionList
from id3gen.learn.lists.gaps import with_gaps_answered
from id3gen.learn.lists.grading import graded
from id3gen.learn.lists.narrowing import within_budget
from id3gen.learn.lists.nesting import tree_as_list
from id3gen.learn.lists.sampling import Sample
from id3gen.learn.lists.search import Search
from id3gen.learn.lists.vocabulary import Vocabulary
from id3gen.learn.nodes import Node, gains_by_feature
from id3gen.learn.options import LearnOptions
from id3gen.learn.tree.growth import Grower, until_pure, while_paying
from id3gen.learn.tree.pruning import significant, worthwhile
from id3gen.learn.tree.splits import SplitPolicy

_SMALL_TABLE = 5_000  # up to here, there is time for full trees and a second round
_MOST_NODES = 4_000
_CANDIDATE_BAR = -3.0  # a split that nearly pays may still hold a good rule
_PRICE = 1.0
_NOISE_PRICE = 1.8  # more, on a noisy table
_NOISY = 0.2  # share of errors
_POCKET_ROWS = 200
_MANY_ERRORS = 500
_GROWTH = 0.3  # the power of the errors by which the price then rises
_BEYOND_CHANCE_BITS = 4.0
_LONGEST_SEARCH = 128  # rules, where the tree's own list is at hand
_FOR_BREVITY = 0.002  # the accuracy that a searched list may lose to it


@dataclass(frozen=True)
class ChosenList:
    sample: Sample
    vocabulary: Vocabulary
    listed: DecisionList
    tree_gains: dict[str, float] | None = None  # where the list is a tree's, and not searched for
    is_narrowed: bool = False  # the first rule is a part of the second

    @cached_property
    def drafts(self) -> list[Draft]:
        """Labels are the sample's, and the counts are left to the caller."""
        answers = self.listed.cost.answers(self.listed.counts).tolist()
        whens = map(self.vocabulary.conditions, self.listed.rules)
        return [Draft(when, label, {}) for when, label in zip(whens, answers, strict=True)]

    def answering_gaps(self, drafts: list[Draft]) -> list[Draft]:
        answered = with_gaps_answered(drafts, self.vocabulary, self.listed.cost)
        # With more blanks than its rule takes, a part would flag rows that a wider cut passes.
        return [drafts[0], *answered[1:]] if self.is_narrowed else answered

    @property
    def merits(self) -> dict[str, float]:
        """By feature: the bits that its tests save."""
        if self.tree_gains is not None:
            return self.tree_gains
        listed, vocabulary = self.listed, self.vocabulary
        merits: dict[str, float] = {}
        for at, rule in enumerate(listed.rules[:-1]):
            rest, own = listed.without(at), vocabulary.by_feature(rule)
            others = (tuple(t for t in rule if t not in tests) for tests in own.values())
            covers = np.array(list(map(vocabulary.cover, others)))
            # Without a feature the rule would be widened or deleted, whichever costs less.
            widened = rest.placed(covers, np.bitwise_or.reduce(covers, axis=0)).gain.clip(0)
            for name, lost in zip(own, (rest.loss - widened - listed.loss).tolist(), strict=True):
                merits[name] = merits.get(name, 0) + max(lost, 0)
        return merits


def choose_list(grower: Grower, options: LearnOptions, positive: int | None = None) -> ChosenList:
    """With a positive label, a falling list for that label against all the others."""
    sample = Sample.of(grower) if positive is None else Sample.against_rest(grower, positive)
    is_small = sample.is_whole and grower.weighting.total <= _SMALL_TABLE
    policy = SplitPolicy("two sets", charged=True, criterion=options.criterion)

    def grown(grower: Grower) -> Node:
        bar = _CANDIDATE_BAR if sample.is_whole else 0  # a sample cannot judge so faint a rule
        demand = until_pure if is_small else while_paying(grower.weighting, bar)
        return grower.grow(policy, demand, options.max_depth)

    root = grown(grower if positive is None else sample.grower())
    progress.report("Choosing the rules")
    nodes = _heaviest([root])
    vocabulary = Vocabulary(sample, [node.condition for node in nodes if node.condition], options)
    splitting, errors = worthwhile(root)
    cost, whole_tree = _cost(sample, options), None
    is_free = positive is None and not options.limits_rules
    if is_free and (nested := tree_as_list(root, splitting, grower.weighting, vocabulary, cost)):
        gains = gains_by_feature(node for node in root.walk(splitting) if node in splitting)
        whole_tree = ChosenList(sample, vocabulary, nested.listed, gains)
        if not nested.repeats:
            return whole_tree
    paths = paths_of(nodes, vocabulary)
    if options.directions and vocabulary.most_tests:  # few of the tree's may point the right way
        paths += ((test,) for test in vocabulary.single_tests())
    candidates = Candidates.of(paths, vocabulary)
    listed = DecisionList.of(vocabulary.layout, cost)
    explains_most = errors <= (root.weight - root.right) / 2
    if not paths or not (explains_most or _has_signal(listed, candidates, vocabulary)):
        return ChosenList(sample, vocabulary, listed)

    price = _price(root, errors, sample)
    if whole_tree is not None:
        listed = Search(vocabulary, price, _LONGEST_SEARCH).settled(listed, candidates)
        is_as_good = listed.error_rate <= whole_tree.listed.error_rate + _FOR_BREVITY
        return ChosenList(sample, vocabulary, listed) if is_as_good else whole_tree
    search = Search(vocabulary, price, options.max_rules)
    listed = search.best(listed, candidates, thorough=is_small)
    if is_small and (size := len(listed.rules) - 1) and errors < _NOISY / 2 * root.weight:
        # The later rules of a list see only the rows that the earlier ones leave. A tree grown
        # on just those rows offers paths that the first tree had no reason to take.
        left = (listed.layout.rows_in(listed.reaching(at)) for at in {(size + 1) // 2, size})
        nodes = _heaviest(grown(sample.grower(rows)) for rows in left if len(rows))
        paths += paths_of(nodes, vocabulary)
        listed = search.settled(listed, Candidates.of(paths, vocabulary))
    listed = graded(listed, vocabulary, options.max_rules)
    if options.flag_at_most and len(listed.rules) != options.max_rules:
        narrowed = within_budget(listed, vocabulary, options.flag_at_most)
        return ChosenList(sample, vocabulary, narrowed, is_narrowed=narrowed is not listed)
    return ChosenList(sample, vocabulary, listed)


def _heaviest(trees: Iterable[Node]) -> list[Node]:
    nodes = (node for tree in trees for node in tree.walk() if node is not tree)
    return sorted(nodes, key=lambda node: -node.weight)[:_MOST_NODES]


def _price(root: Node, errors: float, sample: Sample) -> float:
    """The bits that one bit of a rule must save. `errors` are those of the pruned tree.

    Where labels are noisy, luck saves more. Where errors are many, there are countless small but
    real gains, and a reader wants only the large ones.
    """
    rate = errors / root.weight
    guessing = 1 - 1 / len(root.counts)  # with more labels, the same errors show less noise
    # A table can be clean overall, and still have most of its errors in a noisy pocket.
    noise = max(min(rate / guessing / 2 / _NOISY, 1) ** 2, _in_pockets(root))
    many = max(rate * sample.weighting.total / _MANY_ERRORS, 1)
    return float((_PRICE + noise * _NOISE_PRICE) * many**_GROWTH)


def _in_pockets(root: Node) -> float:
    """The share of the errors that lie in large, noisy leaves, once unclear splits are undone."""
    sure, pending, errors, pocketed = significant(root), [root], 1e-9, 0.0
    while pending:
        if (node := pending.pop()) in sure:
            pending += node.children
            continue
        errors += (own := node.weight - node.right)
        if node.weight > _POCKET_ROWS and own > _NOISY * node.weight:
            pocketed += own
    return pocketed / errors


def _cost(sample: Sample, options: LearnOptions) -> Cost:
    weighting, falling = sample.weighting, options.positive is not None
    scale = sample.per_evidence(sample.table_units)
    # A row of the best-sampled label stays one row, as a sample holds only so much evidence.
    stakes = scale / scale[scale > 0].min() * weighting.evidence / weighting.row
    return Cost(
        stakes,
        scale,
        sample.per_evidence(sample.table_rows),
        options.min_support or 0,
        0 if falling else options.min_confidence or 0,
        falling,
    )


def _has_signal(empty: DecisionList, candidates: Candidates, vocabulary: Vocabulary) -> bool:
    """Whether any one rule tells more about the labels than the luckiest would by chance."""
    by_chance = np.array([vocabulary.length(rule) for rule in candidates.rules])
    by_chance += np.count_nonzero(empty.counts) - 2 + _BEYOND_CHANCE_BITS
    return bool((gained_bits(candidates.counts, empty.counts) > by_chance).any())
