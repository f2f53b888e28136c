"""Rules as values. Order is meaning: the first rule that matches a row decides it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import date
from functools import cached_property
from math import isclose
from typing import Any, Literal

from id3gen.rules.spelling import encodings, fold, identity

FeatureType = Literal["text", "number", "boolean", "date"]
LabelType = Literal["text", "number", "boolean"]
Match = Literal["case", "exact"]
Direction = Literal["increasing", "decreasing"]
Value = str | float | bool | date
Label = str | int | float | bool

DECIMAL_MARKS = (".", ",")
THOUSANDS_MARKS = (",", ".", " ", "'", "\xa0", "\u202f", "\u2009", "’")
CURRENCY_SIGNS = "$€£¥₹₩₽₺₪₫฿"
TRUE_WORDS = ("true", "1", "1.0")
FALSE_WORDS = ("false", "0", "0.0")
# pandas reads these as gaps, so they must get the same answer as a gap.
_GAP_WORDS = ("NA", "N/A", "NaN", "NULL", "None", "#N/A", "n/a", "nan", "null")


@dataclass(frozen=True, slots=True)
class Written:
    """How a feature's table was written. Each field changes some cell's answer or error."""

    # Words for a missing cell. In text they match as categories do; elsewhere in any letter
    # case, beside `cells.MISSING_WORDS`.
    missing: tuple[str, ...] = ()

    boolean: tuple[str, str] | None = None  # the categories that false and true stand for
    refuse: Literal["numbers", "floats"] | None = None  # they have lost what tells codes apart
    trim_files: bool = False  # under `match: exact`, a text file's cells lose their outer spaces

    decimal: str | None = None  # with None, text must be a plain number
    thousands: str | None = None
    unit: str | None = None  # a currency sign, or % for hundredths

    date_format: str | None = None  # such as DD/MM/YYYY; ISO text is read beside it
    first_year: int | None = None  # two-digit years run for a century from here
    zone: Literal["UTC"] | None = None  # the column holds instants, and its days are UTC's

    @property
    def is_spelled(self) -> bool:
        """Whether its text may be other than a plain number or an ISO date."""
        return bool(self.decimal or self.date_format or self.zone)

    def is_within(self, other: "Written") -> bool:
        """Whether `other` records all of this that changes a readable cell's value."""
        pairs = (self.decimal, other.decimal), (self.date_format, other.date_format)
        same_century = self.first_year in (None, other.first_year)
        same_words = set(map(str.lower, self.missing)) <= set(map(str.lower, other.missing))
        return same_words and same_century and all(own == its for own, its in pairs)

    def entries(self) -> Iterator[tuple[str, Any]]:
        return ((each.name, getattr(self, each.name)) for each in fields(self))


@dataclass(frozen=True, slots=True)
class Feature:
    name: str
    type: FeatureType
    values: tuple[Value, ...] = ()  # seen in training; after loading, no answer depends on them
    match: Match | None = None  # "case" minds letter case; "exact" also spaces and encoding
    written: Written = Written()
    ordered: bool = False  # `values` run from the lowest to the highest
    line: int | None = field(default=None, compare=False)
    direction: Direction | None = None  # how the positive label's probability moves with it

    @property
    def exact(self) -> bool:
        return self.match == "exact"

    @property
    def minds_files_spaces(self) -> bool:
        return self.exact and not self.written.trim_files

    def key(self, text: str) -> str:
        """What is compared of a text cell."""
        return fold(text) if self.match is None else text if self.exact else text.strip(" ")

    def keys(self, category: str) -> tuple[str, ...]:
        """The keys of the cells that match a category."""
        forms = (category,) if self.exact else encodings(category)
        return tuple(dict.fromkeys(map(self.key, forms)))

    @property
    def missing_keys(self) -> tuple[str, ...]:
        """The keys of the text cells that are missing, other than blank ones."""
        return tuple(dict.fromkeys(key for word in self.written.missing for key in self.keys(word)))

    @property
    def aliases(self) -> dict[str, str]:
        """The category that each spelling of false and true stands for."""
        sides = zip((FALSE_WORDS, TRUE_WORDS), self.written.boolean or (), strict=False)
        return {word: category for words, category in sides for word in words}

    def identity(self, value: Value) -> Value:
        """Equal for two values exactly when they are the same category."""
        if not isinstance(value, str) or self.exact:
            return value
        return identity(value) if self.match is None else encodings(value.strip(" "))[-1]


@dataclass(frozen=True)
class Target:
    name: str
    type: LabelType
    labels: tuple[Label, ...]  # numbers are all int or all float
    positive: Label | None = None  # the label that the rules are meant to find

    @cached_property
    def positions(self) -> dict[Label, int]:
        return {label: at for at, label in enumerate(self.labels)}

    @cached_property
    def positions_by_identity(self) -> dict[str, int | None]:
        """None where two labels differ only in letter case, so that neither is meant."""
        found: dict[str, int | None] = {}
        for at, key in enumerate(map(identity, map(str, self.labels))):
            found[key] = None if key in found else at
        return found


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

    @property
    def bounds(self) -> list[tuple[str, float | date]]:
        """Each end, the lower first, with the sign that stands between the cell and it."""
        ends = {
            ">=" if self.includes_low else ">": self.low,
            "<=" if self.includes_high else "<": self.high,
        }
        return [(sign, end) for sign, end in ends.items() if end is not None]


Condition = OneOf | NoneOf | Between
When = tuple[Condition, ...]  # all must hold


def named_values(condition: Condition) -> tuple[Value, ...]:
    """The categories or range ends that a condition spells out."""
    if isinstance(condition, Between):
        return tuple(end for end in (condition.low, condition.high) if end is not None)
    return condition.values


def category_keys(feature: Feature, tests: Iterable[Condition]) -> dict[str, str]:
    """The category that each key of a text cell stands for.

    A category goes by the first spelling that a test gives it. Other keys match no named
    value. A key among the feature's `missing_keys` is missing, whatever it stands for here.
    """
    first: dict[Value, str] = {}
    keys: dict[str, str] = {}
    for value in dict.fromkeys(str(value) for test in tests for value in named_values(test)):
        category = first.setdefault(feature.identity(value), value)
        for key in feature.keys(value):
            keys.setdefault(key, category)
    for word, meant in feature.aliases.items():
        if feature.identity(meant) in first:
            keys.setdefault(word, first[feature.identity(meant)])
    return keys


def usual_missing_words(feature: Feature, tests: Iterable[Condition] = ()) -> tuple[str, ...]:
    """The words for a gap in text, apart from those that the feature or its tests name."""
    if feature.type != "text":
        return ()
    named = {*feature.values, *(value for test in tests for value in named_values(test))}
    taken = {feature.key(str(value)) for value in named}
    words: dict[str, str] = {}
    for word in _GAP_WORDS:
        words.setdefault(feature.key(word), word)
    return tuple(word for key, word in words.items() if key not in taken)


def lift_of(confidence: float | None, usual: float) -> float | None:
    """A rule's confidence, over its label's `usual` share of all rows."""
    return round(confidence / usual, 3) if confidence is not None and usual else None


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
    superseded_counts: Mapping[Label, float] = field(default_factory=dict, hash=False)  # only shown
    reason: str | None = None  # for the person affected
    keep: bool = False  # retraining leaves it in place
    comments: tuple[str, ...] = field(default=(), compare=False)  # a kept rule's, from its file

    @property
    def confidence(self) -> float | None:
        """The share of `then` in the counts, whichever label they favour; None without any."""
        return self.counts.get(self.then, 0) / sum(self.counts.values()) if self.counts else None

    @property
    def is_borrowed(self) -> bool:
        """A fallback, or a default that no training row reached, has its tree node's counts."""
        return self.fallback or (not self.when and self.support == 0)

    @property
    def is_weighted(self) -> bool:
        """Whether the rule's own counts are something other than plain numbers of rows."""
        if self.is_borrowed or not self.counts or self.support is None:
            return False
        return not isclose(sum(self.counts.values()), self.support, rel_tol=1e-6)

    @property
    def probabilities(self) -> dict[Label, float]:
        """The labels whose probability is above zero."""
        if self.confidence is None:
            return {self.then: 1.0}
        total = sum(self.counts.values())
        return {label: count / total for label, count in self.counts.items()}


class Conditions:
    """What rules test, without what they answer. The first `When` that holds decides a row."""

    def __init__(self, features: tuple[Feature, ...], whens: Sequence[When]) -> None:
        self.features, self.whens = features, whens

    @cached_property
    def feature(self) -> dict[str, Feature]:
        return {feature.name: feature for feature in self.features}

    @cached_property
    def tests(self) -> dict[str, tuple[Condition, ...]]:
        """The distinct conditions on each tested feature, in the order of `features`."""
        found: dict[str, dict[Condition, None]] = {name: {} for name in self.feature}
        for when in self.whens:
            for condition in when:
                found[condition.feature][condition] = None
        return {name: tuple(conditions) for name, conditions in found.items() if conditions}

    @cached_property
    def tested(self) -> tuple[Feature, ...]:
        """The features that a row must have."""
        return tuple(self.feature[name] for name in self.tests)

    @cached_property
    def categories(self) -> dict[str, dict[str, str]]:
        """For each tested text feature, the category that each cell key stands for."""
        text = (feature for feature in self.tested if feature.type == "text")
        return {feature.name: category_keys(feature, self.tests[feature.name]) for feature in text}

    def respelt(self, test: Condition) -> Condition:
        """The test with each category in the one spelling that `categories` gives it."""
        known = self.categories.get(test.feature)
        if known is None or isinstance(test, Between):
            return test
        key = self.feature[test.feature].key
        return replace(test, values=tuple(dict.fromkeys(known[key(str(v))] for v in test.values)))


@dataclass(frozen=True)
class RuleSet(Conditions):
    """The whole model. The last rule has no conditions, so every row gets an answer."""

    target: Target
    features: tuple[Feature, ...]
    rules: tuple[Rule, ...]
    source: str | None = field(default=None, compare=False)  # the file, for messages
    about: Mapping[str, str] = field(default_factory=dict, hash=False)  # the owner's own words
    last_id: str | None = None  # the highest that training has given, if no rule has it now

    @cached_property
    def whens(self) -> Sequence[When]:  # type: ignore[override]
        return [rule.when for rule in self.rules]

    @cached_property
    def label_counts(self) -> dict[Label, float]:
        """The training rows of each label, as far as the rules' own counts tell."""
        totals = dict.fromkeys(self.target.labels, 0.0)
        for rule in (rule for rule in self.rules if rule.support or not rule.is_borrowed):
            share = (
                (rule.support or 0) / sum(rule.counts.values())
                if rule.fallback and rule.counts
                else 1
            )
            for label, count in rule.counts.items():
                totals[label] += count * share
        return totals
