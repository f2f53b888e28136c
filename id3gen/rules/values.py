"""Rules as values. Order is meaning: the first rule that matches a row decides it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Literal

from id3gen.rules.spelling import identity, spellings

FeatureType = Literal["text", "number", "boolean", "date"]
LabelType = Literal["text", "number", "boolean"]
Value = str | float | bool | date
Label = str | int | float | bool


@dataclass(frozen=True, slots=True)
class Feature:
    name: str
    type: FeatureType
    values: tuple[Value, ...] = ()  # seen in training; informs reports, never an answer
    exact: bool = False  # text compares character for character
    line: int | None = field(default=None, compare=False)

    @property
    def padded_code(self) -> str | None:
        """A seen value such as 02134. Its feature refuses numbers, which have lost such zeros."""
        texts = (value for value in self.values if isinstance(value, str) and value[0] == "0")
        return next((text for text in texts if re.fullmatch("0[0-9]+", text)), None)

    def identity(self, value: Value) -> Value:
        """Equal for two values exactly when they are the same category."""
        return identity(value) if isinstance(value, str) and not self.exact else value


@dataclass(frozen=True, slots=True)
class Target:
    name: str
    type: LabelType
    labels: tuple[Label, ...]  # numbers are all int or all float


@dataclass(frozen=True, slots=True)
class OneOf:
    """The cell is one of the values. With no values and `or_missing`, it is missing."""

    feature: str
    values: tuple[Value, ...]
    or_missing: bool = False
    line: int | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class NoneOf:
    """The cell is present and none of the values. With no values, it is present."""

    feature: str
    values: tuple[Value, ...]
    or_missing: bool = False
    line: int | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Between:
    """A number or date lies in a range with at least one end: by default low < cell <= high."""

    feature: str
    low: float | date | None = None
    high: float | date | None = None
    includes_low: bool = False
    includes_high: bool = True
    or_missing: bool = False
    line: int | None = field(default=None, compare=False)


Condition = OneOf | NoneOf | Between


def named_values(condition: Condition) -> tuple[Value, ...]:
    """The categories or range ends that a condition spells out."""
    if isinstance(condition, Between):
        return tuple(end for end in (condition.low, condition.high) if end is not None)
    return condition.values


@dataclass(frozen=True, slots=True)
class Rule:
    id: str
    when: tuple[Condition, ...]  # all must hold, at most one a feature; empty matches every row
    then: Label
    counts: Mapping[Label, float] = field(default_factory=dict, hash=False)  # zeros left out
    support: int | None = None  # training rows decided; shown, never used in an answer
    lift: float | None = None  # shown, never used in an answer
    fallback: bool = False
    note: str | None = None
    line: int | None = field(default=None, compare=False)

    @property
    def confidence(self) -> float | None:
        """The share of `then` in the counts; None where there are none or they favour another."""
        own = self.counts.get(self.then, 0)
        if own <= 0 or own < max(self.counts.values()):
            return None
        return own / sum(self.counts.values())

    @property
    def is_borrowed(self) -> bool:
        """A fallback, or a default that no training row reached, has its tree node's counts."""
        return self.fallback or (not self.when and self.support == 0)

    @property
    def is_weighted(self) -> bool:
        """Whether the rule's own counts are something other than plain numbers of rows."""
        if self.is_borrowed or not self.counts or self.support is None:
            return False
        return sum(self.counts.values()) != self.support

    @property
    def probabilities(self) -> dict[Label, float]:
        """The labels whose probability is above zero."""
        if self.confidence is None:
            return {self.then: 1.0}
        total = sum(self.counts.values())
        return {label: count / total for label, count in self.counts.items()}


@dataclass(frozen=True)
class RuleSet:
    """The whole model. The last rule has no conditions, so every row gets an answer."""

    target: Target
    features: tuple[Feature, ...]
    rules: tuple[Rule, ...]
    source: str | None = field(default=None, compare=False)  # the file, for messages

    @cached_property
    def feature(self) -> dict[str, Feature]:
        return {feature.name: feature for feature in self.features}

    @cached_property
    def tests(self) -> dict[str, tuple[Condition, ...]]:
        """The distinct conditions on each tested feature, in the order of `features`."""
        found: dict[str, dict[Condition, None]] = {name: {} for name in self.feature}
        for rule in self.rules:
            for condition in rule.when:
                found[condition.feature][condition] = None
        return {name: tuple(conditions) for name, conditions in found.items() if conditions}

    @cached_property
    def tested(self) -> tuple[Feature, ...]:
        """The features that a row must have."""
        return tuple(self.feature[name] for name in self.tests)

    @cached_property
    def categories(self) -> dict[str, dict[str, str]]:
        """For each tested text feature, the category that each cell key stands for.

        A cell's key is its text under `match: exact`, else `spelling.fold` of it. A category
        goes by the first spelling that a rule gives it. Other keys match no named value.
        """
        found: dict[str, dict[str, str]] = {}
        for feature in self.tested:
            if feature.type != "text":
                continue
            named = (str(v) for test in self.tests[feature.name] for v in named_values(test))
            first: dict[Value, str] = {}
            keys = found[feature.name] = {}
            for value in dict.fromkeys(named):
                category = first.setdefault(feature.identity(value), value)
                for key in (value,) if feature.exact else spellings(value):
                    keys.setdefault(key, category)
        return found
