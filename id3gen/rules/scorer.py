"""The fast scorer: the first rule whose conditions all hold decides the row, a column at a time.

Verification holds it to `reference`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, reduce
from itertools import chain, pairwise, starmap, takewhile
from operator import and_, eq, ge, gt, le, lt, or_
from typing import Any

import numpy as np
from numpy.typing import NDArray

from id3gen.common.parallel import in_threads
from id3gen.rules.cells import as_number
from id3gen.rules.columns import Column, Rows, TextColumn, copy_columns
from id3gen.rules.descent import Descent, is_range
from id3gen.rules.values import (
    Between,
    Condition,
    Feature,
    NoneOf,
    OneOf,
    RuleSet,
    Value,
    When,
    category_keys,
)

_MISSING, _UNNAMED = 0, 1  # codes of text cells; named categories follow
_FEW_RULES = 8
_RULES_AT_ONCE = 64  # under 256, so that a byte can rank them
_ROWS_WORTH_IT = 300
_SHARE = 2**17  # rows for one thread, whose temporary arrays stay in the processor's cache
_RULES_TO_DESCEND = range(48, 10_000)
_ROWS_TO_DESCEND = 400  # for each rule, which repay finding the tree
_COMPARISONS = {">": gt, ">=": ge, "<": lt, "<=": le}
_Bounds = dict[str, Condition]
_Cells = dict[str, NDArray[Any]]


@dataclass(frozen=True, slots=True)
class _Run:
    """Consecutive rules. A row outside `bounds` matches none of them, and skips them all."""

    start: int
    stop: int
    bounds: _Bounds  # for a single rule, its conditions
    parts: "tuple[_Run, ...]" = ()


class Matcher:
    """Finds the first of some lists of conditions that a row meets."""

    def __init__(self, features: Iterable[Feature], whens: Sequence[When]) -> None:
        self._whens = whens
        tests: dict[str, dict[Condition, None]] = {}
        for test in chain.from_iterable(whens):
            tests.setdefault(test.feature, {})[test] = None
        self._features = {feature.name: feature for feature in features if feature.name in tests}
        self._codes: dict[str, dict[str, int]] = {}
        for name, feature in self._features.items():
            if feature.type != "text":
                continue
            categories = category_keys(feature, tests[name])
            order = {c: i for i, c in enumerate(dict.fromkeys(categories.values()), _UNNAMED + 1)}
            self._codes[name] = {key: order[category] for key, category in categories.items()}
            self._codes[name] |= dict.fromkeys(feature.missing_keys, _MISSING)
        self._tests = [{test.feature: test for test in when} for when in whens]
        self._in_common = [0] + [
            sum(map(eq, map(before.get, tests), tests.values()))
            for before, tests in pairwise(self._tests)
        ]
        self._rows_decided = 0

    @cached_property
    def _root(self) -> _Run:
        return self._run(0, len(self._whens))

    @cached_property
    def _descent(self) -> Descent | None:
        is_tree = not self._codes and all(map(is_range, set(chain.from_iterable(self._whens))))
        return Descent(self._whens) if self._features and is_tree else None

    def decide(self, columns: Mapping[str, Column], row_count: int) -> Rows:
        """For each row, the position of the rule that decides it."""
        whole = {name: self._cells(name, columns[name]) for name in self._features}
        decided = np.empty(row_count, dtype=np.intp)
        self._rows_decided += row_count
        size = len(self._whens)
        pays = size in _RULES_TO_DESCEND and self._rows_decided >= _ROWS_TO_DESCEND * size
        descent = self._descent if pays else None

        def decide_share(start: int) -> None:
            rows = slice(start, start + _SHARE)
            cells = {name: each[rows] for name, each in whole.items()}
            if descent is not None and descent.decide(cells, decided[rows]):
                return
            cells = self._comparable(cells)
            decided[rows] = -1
            self._visit(self._root, np.arange(len(decided[rows])), {}, cells, decided[rows])

        list(in_threads(decide_share, range(0, row_count, _SHARE), rows=row_count - _SHARE))
        return decided

    def _visit(self, run: _Run, rows: Rows, known: _Bounds, cells: _Cells, decided: Rows) -> None:
        for name, condition in run.bounds.items():
            if len(rows) and known.get(name) != condition:
                rows = rows.compress(self._holds(condition, _of_rows(cells[name], rows)))
        if not run.parts:
            decided[rows] = run.start
        elif run.stop - run.start <= _RULES_AT_ONCE and len(rows) >= _ROWS_WORTH_IT:
            decided[rows] = self._first_match(run, rows, cells)
        else:
            for position, part in enumerate(run.parts):
                if position:
                    rows = rows.compress(decided.take(rows) < 0)
                if len(rows):
                    self._visit(part, rows, run.bounds, cells, decided)

    def _first_match(self, run: _Run, rows: Rows, cells: _Cells) -> Rows:
        """Every rule tried on every row, which for a few rules is quicker than sorting rows out."""
        column = cache(lambda name: _of_rows(cells[name], rows))
        holds = cache(lambda test: self._holds(test, column(test.feature)).view(np.uint8))
        ranks = np.zeros(len(rows), dtype=np.uint8)  # the first rule ranks highest
        passed = [np.ones_like(ranks)]  # after each condition; the next rule may open with the same
        earlier: tuple[Condition, ...] = ()
        for position in range(run.start, run.stop):
            tests = self._whens[position]
            del passed[1 + sum(takewhile(bool, map(eq, earlier, tests))) :]
            earlier = tests
            for test in tests[len(passed) - 1 :]:
                is_known = run.bounds.get(test.feature) == test
                passed.append(passed[-1] if is_known else passed[-1] & holds(test))
            np.maximum(ranks, passed[-1] * (run.stop - position), out=ranks)
        return np.array([-1, *reversed(range(run.start, run.stop))]).take(ranks)

    def holds(self, condition: Condition, column: Column) -> NDArray[np.bool_]:
        """Which cells pass one of the rules' conditions."""
        name = condition.feature
        return self._holds(condition, self._comparable({name: self._cells(name, column)})[name])

    def _comparable(self, cells: _Cells) -> _Cells:
        """Side by side in memory too, since `take` would copy a matrix's column each time."""
        unfit = {
            name: own
            for name, own in cells.items()
            if name not in self._codes and not (own.dtype == np.float64 and own.flags.contiguous)
        }
        copies = np.empty((len(unfit), max(map(len, unfit.values()), default=0)))
        copy_columns(list(unfit.values()), copies)
        return cells | dict(zip(unfit, copies, strict=True))

    def _cells(self, name: str, column: Column) -> NDArray[Any]:
        if not isinstance(column, TextColumn):
            return column.numbers
        codes = [*(self._code(name, value) for value in column.values), _MISSING]
        return np.array(codes, dtype=np.min_scalar_type(max(codes))).take(column.codes)

    def _code(self, name: str, text: str) -> int:
        return self._codes[name].get(self._features[name].key(text), _UNNAMED)

    def _cell(self, name: str, value: Value) -> float:
        return self._code(name, str(value)) if name in self._codes else as_number(value)

    def _holds(self, condition: Condition, cells: NDArray[Any]) -> NDArray[np.bool_]:
        name = condition.feature
        if isinstance(condition, Between):
            passed = in_range(condition, cells)
            return passed | np.isnan(cells) if condition.or_missing else passed
        is_text = name in self._codes
        passed = _among(cells, [self._cell(name, value) for value in condition.values])
        if isinstance(condition, OneOf) and not condition.or_missing:
            return passed
        missing: NDArray[np.bool_] = cells == _MISSING if is_text else np.isnan(cells)
        if isinstance(condition, OneOf):
            return passed | missing
        return ~passed if condition.or_missing else ~(passed | missing)

    def _run(self, start: int, stop: int) -> _Run:
        if stop - start == 1:
            return _Run(start, stop, self._tests[start])
        cuts: Iterable[int] = range(start, stop + 1)
        if stop - start > _FEW_RULES:
            # In a tree's rules, those that have least in common stand on either side of a fork.
            middle, reach = (start + stop) // 2, (stop - start) * 3 // 8
            near = range(middle - reach, middle + reach + 1)
            cuts = start, min(near, key=lambda at: (self._in_common[at], abs(at - middle))), stop
        parts = tuple(starmap(self._run, pairwise(cuts)))
        bounds = parts[0].bounds
        for part in parts[1:]:
            covers = (self._cover(bound, part.bounds.get(name)) for name, bound in bounds.items())
            bounds = {cover.feature: cover for cover in covers if cover is not None}
        return _Run(start, stop, bounds, parts)

    def _cover(self, one: Condition, other: Condition | None) -> Condition | None:
        """A condition that holds wherever either does, if there is a simple one."""
        if other is None or one == other:
            return other
        name, or_missing = one.feature, one.or_missing or other.or_missing
        if isinstance(one, Between) or isinstance(other, Between):
            return _hull(one, other, or_missing)
        if isinstance(one, OneOf) and isinstance(other, OneOf):
            return OneOf(name, tuple({*one.values, *other.values}), or_missing)
        one, other = (one, other) if isinstance(one, NoneOf) else (other, one)
        listed = {self._cell(name, value) for value in other.values}
        refused = (
            value
            for value in one.values
            if (self._cell(name, value) in listed) == isinstance(other, NoneOf)
        )
        return NoneOf(name, values, or_missing) if (values := tuple(refused)) else None


class Scorer(Matcher):
    def __init__(self, ruleset: RuleSet) -> None:
        super().__init__(ruleset.features, [rule.when for rule in ruleset.rules])


def _hull(one: Condition, other: Condition, or_missing: bool) -> Between | None:
    if not isinstance(one, Between) or not isinstance(other, Between):
        return None
    low = None if one.low is None or other.low is None else min(one.low, other.low)
    high = None if one.high is None or other.high is None else max(one.high, other.high)
    if low is None and high is None:
        return None
    return Between(one.feature, low, high, True, True, or_missing)


def _of_rows(cells: NDArray[Any], rows: Rows) -> NDArray[Any]:
    """`rows` rise, and there is at least one. Where they have no gap, nothing is copied."""
    first, last = rows.item(0), rows.item(-1)
    return cells[first : last + 1] if last - first < len(rows) else cells.take(rows)


def _among(cells: NDArray[Any], values: list[Any]) -> NDArray[np.bool_]:
    if not 0 < len(values) <= 8:
        return np.isin(cells, values)
    found: NDArray[np.bool_] = reduce(or_, (cells == value for value in values))
    return found


def in_range(condition: Between, cells: NDArray[Any]) -> NDArray[np.bool_]:
    ends = (_COMPARISONS[sign](cells, as_number(end)) for sign, end in condition.bounds)
    passed: NDArray[np.bool_] = reduce(and_, ends)
    return passed
