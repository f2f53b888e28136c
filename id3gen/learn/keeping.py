"""Learning beneath rules that their owner has marked `keep`, on the rows that those leave."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import fsum
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from id3gen.common.errors import InputError, quoted
from id3gen.learn.arrays import Floats, Ints
from id3gen.learn.counts.memory import MemorySource
from id3gen.learn.counts.source import CountSource
from id3gen.learn.drafts import tidy
from id3gen.learn.methods import Learned, learn_from
from id3gen.learn.options import LearnOptions
from id3gen.rules.cells import find_label, spell
from id3gen.rules.columns import Dataset, Rows
from id3gen.rules.spelling import identity
from id3gen.rules.values import Conditions, Feature, Rule, RuleSet, Target, lift_of, named_values


class Tally(NamedTuple):
    """By kept rule and label. A last line holds the rows that they leave."""

    rows: Ints
    weights: Floats


@dataclass(frozen=True)
class Keeping:
    earlier: RuleSet
    rules: tuple[Rule, ...]
    target: Target
    features: tuple[Feature, ...]
    unlearned: frozenset[str] = field(default=frozenset())  # the table would declare them otherwise

    @classmethod
    def of(cls, earlier: RuleSet) -> Self:
        rules = tuple(rule for rule in earlier.rules if rule.keep)
        if catching := next((rule for rule in rules if not rule.when), None):
            raise InputError(
                f"the rule {quoted(catching.id)} has no conditions, so if it were kept on top no "
                "row would be left to learn from. Remove its `keep`."
            )
        return cls(earlier, rules, earlier.target, earlier.features)

    @cached_property
    def conditions(self) -> Conditions:
        return Conditions(self.features, [*(rule.when for rule in self.rules), ()])

    def on(self, target: Target, features: Sequence[Feature]) -> Self:
        """With the table's own labels and column names. Each kept rule means what it did."""
        for rule in self.rules:
            if find_label(target, spell(rule.then)) is None:
                target = _with_label(target, rule)
        found = {identity(feature.name): feature for feature in features}
        declared, unlearned = {}, set()
        for old in self.conditions.tested:
            declared[old.name], new = old, found.get(identity(old.name))
            if new is not None and (new.type, new.match) == (old.type, old.match):
                declared[old.name] = self._merged(old, new)
            elif new is not None:
                unlearned.add(new.name)
        rules = tuple(
            replace(
                rule,
                when=tuple(replace(t, feature=declared[t.feature].name) for t in rule.when),
                then=target.labels[find_label(target, spell(rule.then)) or 0],
            )
            for rule in self.rules
        )
        return type(self)(self.earlier, rules, target, (*declared.values(),), frozenset(unlearned))

    def _merged(self, old: Feature, new: Feature) -> Feature:
        """As this table writes it, yet with every value that a kept rule names."""
        if new.type != "text":
            missing = tuple(dict.fromkeys([*new.written.missing, *old.written.missing]))
            return replace(new, written=replace(new.written, missing=missing))
        named = [v for test in self.conditions.tests[old.name] for v in named_values(test)]
        keys = {old.key(str(value)) for value in named}
        missing = tuple(word for word in new.written.missing if old.key(word) not in keys)
        merged = replace(new, written=replace(new.written, missing=missing))
        seen = set(map(new.identity, new.values))
        if old.ordered and not new.ordered and seen <= set(map(old.identity, old.values)):
            return replace(old, name=new.name, direction=None, written=merged.written)
        absent = {new.identity(v): v for v in named if new.identity(v) not in seen}
        return merged if new.ordered else replace(merged, values=(*new.values, *absent.values()))

    def tally(self, rule: ArrayLike, label: ArrayLike, rows: ArrayLike, weight: ArrayLike) -> Tally:
        shape = len(self.rules) + 1, len(self.target.labels)
        tally = Tally(np.zeros(shape, np.int64), np.zeros(shape))
        for sums, amounts in zip(tally, (rows, weight), strict=True):
            np.add.at(sums, (np.asarray(rule, np.intp), np.asarray(label, np.intp)), amounts)
        return tally

    def learn_below(self, tally: Tally, left: CountSource, options: LearnOptions) -> Learned:
        """Options that are about the whole list count the kept rules too."""
        if not tally.rows[-1].any():
            raise InputError("the kept rules decide every row, so none is left to learn from.")
        learned = learn_from(left, self._options_below(tally, left, options))
        labels, overall = self.target.labels, tally.weights.sum(axis=0)
        shares = dict(zip(labels, (overall / overall.sum()).tolist(), strict=True))
        counted = zip(self.rules, tally.rows.tolist(), tally.weights.tolist(), strict=False)
        kept = [
            replace(
                rule,
                counts={label: tidy(n) for label, n in zip(labels, weights, strict=True) if n},
                support=sum(rows),
                superseded_counts={},
            )
            for rule, rows, weights in counted
        ]
        right = fsum(rule.counts.get(rule.then, 0) for rule in kept)
        right += learned.training_accuracy * tally.weights[-1].sum()
        below = "Of the rows that the kept rules leave: " * bool(self.rules)

        def lifted(rules: Sequence[Rule]) -> tuple[Rule, ...]:
            return tuple(replace(r, lift=lift_of(r.confidence, shares[r.then])) for r in rules)

        return replace(
            learned,
            ruleset=replace(learned.ruleset, rules=lifted(learned.ruleset.rules)),
            training_accuracy=float(right / overall.sum()),
            notes=[*self._over_budget(tally, options), *(below + note for note in learned.notes)],
            kept=lifted(kept),
        )

    def _flagging(self, options: LearnOptions) -> list[bool]:
        at = None if options.positive is None else find_label(self.target, options.positive)
        return [at is not None and rule.then == self.target.labels[at] for rule in self.rules]

    def _over_budget(self, tally: Tally, options: LearnOptions) -> list[str]:
        share = tally.weights[:-1][self._flagging(options)].sum() / tally.weights.sum()
        if options.flag_at_most is None or share <= options.flag_at_most:
            return []
        return [f"The kept rules alone flag {share:.2%} of the rows, which is over --flag-at-most."]

    def _options_below(self, tally: Tally, left: CountSource, given: LearnOptions) -> LearnOptions:
        options = self._inherited(given, left)
        if options.max_rules is not None:
            if options.max_rules <= len(self.rules):
                raise InputError(f"--max-rules must be above the {len(self.rules)} that are kept.")
            options = replace(options, max_rules=options.max_rules - len(self.rules))
        if options.positive is None or (at := find_label(self.target, options.positive)) is None:
            return options
        flagging = self._flagging(options)

        def remaining(share: float | None, amounts: Floats) -> float | None:
            if share is None or not amounts[-1]:
                return share
            wanted = share * amounts.sum() - amounts[:-1][flagging].sum()
            return float(np.clip(wanted / amounts[-1], 0, 1))

        return replace(
            options,
            flag_at_most=remaining(options.flag_at_most, tally.weights.sum(axis=1)),
            catch_at_least=remaining(options.catch_at_least, tally.weights[:, at]),
        )

    def _inherited(self, options: LearnOptions, left: CountSource) -> LearnOptions:
        """The earlier file's directions hold, unless others are given or the label has changed."""
        was = self.earlier.target.positive
        places = [find_label(self.target, each) for each in (was, options.positive)]
        if was is None or options.directions or places[0] != places[1]:
            return options
        ways = {identity(feature.name): feature.direction for feature in self.earlier.features}
        names = [f.name for f in left.features if f.type != "text" and not f.values]
        return replace(
            options,
            increasing=[name for name in names if ways.get(identity(name)) == "increasing"],
            decreasing=[name for name in names if ways.get(identity(name)) == "decreasing"],
        )


def _with_label(target: Target, rule: Rule) -> Target:
    """A kept rule may give an answer that no row has, such as a referral."""
    if type(rule.then) is not type(target.labels[0]):
        raise InputError(
            f"the kept rule {quoted(rule.id)} answers {quoted(spell(rule.then))}, which is of "
            f"another type than the labels of {quoted(target.name)}."
        )
    return replace(target, labels=(*target.labels, rule.then))


@dataclass(frozen=True, slots=True)
class KeptRows:
    """A dataset in memory, and for each row the kept rule that decides it."""

    keeping: Keeping
    dataset: Dataset
    deciding: Rows

    def take(self, rows: Rows) -> Self:
        return replace(self, dataset=self.dataset.take(rows), deciding=self.deciding[rows])

    def tally(self) -> Tally:
        weights = 1 if self.dataset.weights is None else self.dataset.weights
        return self.keeping.tally(self.deciding, self.dataset.labels, 1, weights)

    def left(self) -> Dataset:
        rows = self.dataset.take(np.flatnonzero(self.deciding == len(self.keeping.rules)))
        features = tuple(f for f in rows.features if f.name not in self.keeping.unlearned)
        return replace(rows, target=self.keeping.target, features=features)

    def learn(self, options: LearnOptions) -> Learned:
        return self.keeping.learn_below(self.tally(), MemorySource(self.left()), options)
