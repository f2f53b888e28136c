"""The reference interpreter: the first rule whose conditions all hold decides the row.

Generated code is checked against this, so it shares nothing with lowering or `space`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from id3gen.rules.cells import as_number
from id3gen.rules.columns import Column, Rows, TextColumn
from id3gen.rules.spelling import fold
from id3gen.rules.values import Between, Condition, OneOf, RuleSet

_MISSING, _UNNAMED = 0, 1  # codes of text cells; named categories follow
_FEW_RULES = 8
_Bounds = dict[str, Condition]


@dataclass(frozen=True, slots=True)
class _Run:
    """Consecutive rules. A row outside `bounds` matches none of them, and skips them all."""

    bounds: _Bounds
    parts: "tuple[_Run, ...]" = ()
    rule: int = -1  # set where the run is a single rule, whose conditions are the bounds


class Interpreter:
    def __init__(self, ruleset: RuleSet) -> None:
        self._ruleset = ruleset
        self._codes: dict[str, dict[str, int]] = {}
        for name, categories in ruleset.categories.items():
            order = {c: i for i, c in enumerate(dict.fromkeys(categories.values()), _UNNAMED + 1)}
            self._codes[name] = {key: order[category] for key, category in categories.items()}
        self._root = self._run(0, len(ruleset.rules))

    def decide(self, columns: Mapping[str, Column], row_count: int) -> Rows:
        """For each row, the position of the rule that decides it."""
        cells = {name: self._cells(name, columns[name]) for name in self._ruleset.tests}
        decided = np.full(row_count, -1, dtype=np.intp)
        self._visit(self._root, np.arange(row_count), {}, cells, decided)
        return decided

    def _visit(
        self, run: _Run, rows: Rows, known: _Bounds, cells: dict[str, NDArray[Any]], decided: Rows
    ) -> None:
        for name, condition in run.bounds.items():
            if len(rows) and known.get(name) != condition:
                column = cells[name] if len(rows) == len(decided) else cells[name].take(rows)
                rows = rows.compress(self._holds(condition, column))
        if not run.parts:
            decided[rows] = run.rule
        for position, part in enumerate(run.parts):
            if position:
                rows = rows.compress(decided.take(rows) < 0)
            if len(rows):
                self._visit(part, rows, run.bounds, cells, decided)

    def holds(self, condition: Condition, column: Column) -> NDArray[np.bool_]:
        """Which cells pass one of the rules' conditions."""
        return self._holds(condition, self._cells(condition.feature, column))

    def _cells(self, name: str, column: Column) -> NDArray[Any]:
        if not isinstance(column, TextColumn):
            return column.numbers.astype(np.float64, copy=False)
        codes = [*(self._code(name, value) for value in column.values), _MISSING]
        return np.array(codes, dtype=np.min_scalar_type(max(codes))).take(column.codes)

    def _code(self, name: str, text: str) -> int:
        key = text if self._ruleset.feature[name].exact else fold(text)
        return self._codes[name].get(key, _UNNAMED)

    def _holds(self, condition: Condition, cells: NDArray[Any]) -> NDArray[np.bool_]:
        name = condition.feature
        if isinstance(condition, Between):
            passed = _in_range(condition, cells)
            return passed | np.isnan(cells) if condition.or_missing else passed
        is_text = name in self._codes
        named = [self._code(name, str(v)) if is_text else as_number(v) for v in condition.values]
        passed = _among(cells, named)
        if isinstance(condition, OneOf) and not condition.or_missing:
            return passed
        missing: NDArray[np.bool_] = cells == _MISSING if is_text else np.isnan(cells)
        if isinstance(condition, OneOf):
            return passed | missing
        return ~passed if condition.or_missing else ~(passed | missing)

    def _run(self, start: int, stop: int) -> _Run:
        if stop - start == 1:
            return _Run({c.feature: c for c in self._ruleset.rules[start].when}, rule=start)
        step = 1 if stop - start <= _FEW_RULES else (stop - start + 1) // 2
        parts = tuple(self._run(at, min(at + step, stop)) for at in range(start, stop, step))
        bounds = parts[0].bounds
        for part in parts[1:]:
            covers = (_cover(bound, part.bounds.get(name)) for name, bound in bounds.items())
            bounds = {cover.feature: cover for cover in covers if cover is not None}
        return _Run(bounds, parts)


def _among(cells: NDArray[Any], values: list[Any]) -> NDArray[np.bool_]:
    if len(values) > 8:
        return np.isin(cells, values)
    found = np.zeros(len(cells), dtype=bool)
    for value in values:
        found |= cells == value
    return found


def _in_range(condition: Between, cells: NDArray[Any]) -> NDArray[np.bool_]:
    passed = np.ones(len(cells), dtype=bool)
    if condition.low is not None:
        low = as_number(condition.low)
        passed &= cells >= low if condition.includes_low else cells > low
    if condition.high is not None:
        high = as_number(condition.high)
        passed &= cells <= high if condition.includes_high else cells < high
    return passed


def _cover(one: Condition, other: Condition | None) -> Condition | None:
    """A condition that holds wherever either does, if there is a simple one."""
    if other is None or one == other:
        return other
    or_missing = one.or_missing or other.or_missing
    if isinstance(one, OneOf) and isinstance(other, OneOf):
        return replace(one, values=tuple({*one.values, *other.values}), or_missing=or_missing)
    if isinstance(one, Between) and isinstance(other, Between):
        low = None if one.low is None or other.low is None else min(one.low, other.low)
        high = None if one.high is None or other.high is None else max(one.high, other.high)
        if low is not None or high is not None:
            return Between(one.feature, low, high, True, True, or_missing)
    return None
