"""What the rules do on a table: per rule, per column and overall."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from statistics import NormalDist
from typing import Any

import numpy as np

from id3gen.audit.data.rows import Cells, Groups
from id3gen.audit.examples import as_json
from id3gen.evaluate.confusion import Confusion
from id3gen.evaluate.performance import Performance
from id3gen.rules.cells import spell
from id3gen.rules.columns import Column, Rows
from id3gen.rules.scorer import Scorer
from id3gen.rules.values import Label, OneOf, Rule, RuleSet, lift_of
from id3gen.tables.score.columns import MISSING_LABEL, UNKNOWN_LABEL, Unseen

_UNSEEN_NAMED = 3
_RANKING_KEYS = (
    "auc",
    "brier",
    "calibration_error",
    "calibration",
    "flagged",
    "caught",
    "precision",
)
_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True, slots=True)
class RuleFigures:
    rule: Rule  # it carries the figures from training
    rows: int  # that the rule decides
    labelled: int  # of those rows
    counts: dict[Label, int] = field(hash=False)  # of the declared labels
    lift: float | None

    @property
    def right(self) -> int:
        return self.counts.get(self.rule.then, 0)

    @property
    def confidence(self) -> float | None:
        return self.right / self.labelled if self.labelled else None

    @property
    def interval(self) -> tuple[float, float] | None:
        return self.interval_of(self.rule.then)

    def interval_of(self, label: Label) -> tuple[float, float] | None:
        """Wilson's 95% interval for the label's share, which stays honest on few rows."""
        if not (n := self.labelled):
            return None
        hits = self.counts.get(label, 0)
        centre, reach = hits + _Z**2 / 2, _Z * math.sqrt(hits * (n - hits) / n + _Z**2 / 4)
        low, high = (centre - reach) / (n + _Z**2), (centre + reach) / (n + _Z**2)
        return low if hits else 0.0, high if hits < n else 1.0

    def to_dict(self) -> dict[str, Any]:
        rule = self.rule
        return {
            "rule": rule.id,
            "line": rule.line,
            "then": rule.then,
            "rows": self.rows,
            "confidence": self.confidence,
            "interval": self.interval and list(self.interval),
            "lift": self.lift,
            "counts": {spell(label): count for label, count in self.counts.items()},
            "training": {"rows": rule.support, "confidence": rule.confidence, "lift": rule.lift},
        }


@dataclass(frozen=True, slots=True)
class ColumnFigures:
    name: str
    missing: int
    unseen: int | None  # None where the feature lists no values
    commonest_unseen: tuple[Any, ...]


@dataclass(frozen=True, slots=True)
class Measures:
    source: str
    selection: str
    rows: int
    labelled: int
    undeclared: int  # labelled rows whose label the file lacks; they count as wrong
    first_undeclared: str | None  # the place of the first such row
    rules: tuple[RuleFigures, ...] = field(repr=False)
    columns: tuple[ColumnFigures, ...] = field(repr=False)
    answers: dict[Label, int] = field(hash=False)  # rows given each label
    confusion: Confusion | None = field(repr=False)  # None without labels
    performance: Performance | None = field(repr=False)  # on the rows with a declared label
    notes: tuple[str, ...]  # how the table was read

    @property
    def accuracy(self) -> float | None:
        return self.confusion.accuracy if self.confusion else None

    @property
    def auc(self) -> float | None:
        return self.performance.auc if self.performance else None

    def scores(self) -> str:
        lines = self.performance.headlines() if self.performance else []
        return "\n".join([*lines, str(self.confusion)])

    def __str__(self) -> str:
        return self.scores() if self.confusion else repr(self)

    def to_dict(self) -> dict[str, Any]:
        confusion = self.confusion
        ranking = self.performance.to_dict() if self.performance else dict.fromkeys(_RANKING_KEYS)
        return {
            **{key: ranking[key] for key in _RANKING_KEYS},
            "source": self.source,
            "rows": self.rows,
            "labelled": self.labelled,
            "accuracy": self.accuracy,
            "balanced_accuracy": confusion and confusion.balanced_accuracy,
            "baseline": confusion and confusion.baseline,
            "confusion": confusion
            and {"labels": list(confusion.labels), "matrix": confusion.matrix.tolist()},
            "answers": {spell(label): rows for label, rows in self.answers.items()},
            "rules": [figures.to_dict() for figures in self.rules],
            "columns": [
                asdict(column) | {"commonest_unseen": list(map(as_json, column.commonest_unseen))}
                for column in self.columns
            ],
        }


def measure(ruleset: RuleSet, groups: Groups) -> Measures:
    [scored], labels, sizes = groups.scored, ruleset.target.labels, groups.sizes
    actual = np.full(len(sizes), MISSING_LABEL) if scored.actual is None else scored.actual
    declared, undeclared = actual >= 0, np.flatnonzero(actual == UNKNOWN_LABEL)
    found = Performance.of(ruleset, scored.decided[declared], actual[declared], sizes[declared])
    performance = replace(found, counts=found.counts.astype(np.int64))
    rows, labelled = (
        np.bincount(scored.decided, own, len(ruleset.rules)).astype(np.int64).tolist()
        for own in (sizes, sizes * (actual != MISSING_LABEL))
    )
    answers = dict.fromkeys(labels, 0)
    for rule, decided in zip(ruleset.rules, rows, strict=True):
        answers[rule.then] += decided
    return Measures(
        source=groups.source,
        selection=groups.selection,
        rows=sum(rows),
        labelled=sum(labelled),
        undeclared=int(sizes[undeclared].sum()),
        first_undeclared=groups.place(int(undeclared[0])) if len(undeclared) else None,
        rules=tuple(_rule_figures(performance, rows, labelled)),
        columns=_column_figures(ruleset, groups.columns),
        answers=answers,
        confusion=scored.confusion(sizes),
        performance=performance if declared.any() else None,
        notes=groups.notes,
    )


def _rule_figures(
    performance: Performance, rows: list[int], labelled: list[int]
) -> Iterator[RuleFigures]:
    labels, total = performance.target.labels, sum(labelled)
    overall = dict(zip(labels, performance.counts.sum(axis=0).tolist(), strict=True))
    for at, (rule, own) in enumerate(zip(performance.rules, performance.counts, strict=True)):
        counts = {labels[n]: own.item(n) for n in np.flatnonzero(own).tolist()}
        confidence = counts.get(rule.then, 0) / labelled[at] if labelled[at] else None
        lift = lift_of(confidence, overall[rule.then] / (total or 1))
        yield RuleFigures(rule, rows[at], labelled[at], counts, lift)


def _column_figures(ruleset: RuleSet, columns: Mapping[str, Cells]) -> tuple[ColumnFigures, ...]:
    unseen, scorer = Unseen(ruleset.tested), Scorer(ruleset)

    def figures(name: str, column: Column, sizes: Rows | None) -> ColumnFigures:
        missing = scorer.holds(OneOf(name, (), or_missing=True), column)
        rows = Counter(unseen.count({name: column}).get(name, {}))
        if sizes is not None:
            strangers, rows = set(rows), Counter()
            for cell, size in zip(column.tolist(), sizes.tolist(), strict=True):
                rows.update({cell: size} if cell in strangers else {})
        commonest = sorted(rows, key=lambda value: (-rows[value], str(value)))[:_UNSEEN_NAMED]
        total = rows.total() if ruleset.feature[name].values else None
        gaps = missing.sum() if sizes is None else sizes[missing].sum()
        return ColumnFigures(name, int(gaps), total, tuple(commonest))

    return tuple(figures(name, *cells) for name, cells in columns.items())
