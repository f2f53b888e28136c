"""Tests such as `Outlook=Sunny` or `age>30`, typed on the command line, and the rows that pass."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from id3gen.common.errors import InputError, quoted, suggest
from id3gen.common.text import printable
from id3gen.rules.cells import READERS, read_text, spell
from id3gen.rules.columns import NumberColumn, Rows
from id3gen.rules.scorer import Matcher
from id3gen.rules.spelling import identity
from id3gen.rules.values import (
    Between,
    Condition,
    Conditions,
    Feature,
    NoneOf,
    OneOf,
    RuleSet,
    Written,
    usual_missing_words,
)
from id3gen.tables.coding import Timestamps, as_coded
from id3gen.tables.infer.categories import find_categories
from id3gen.tables.parse.typed import infer_type
from id3gen.tables.score.columns import columns_for
from id3gen.tables.table import Header, Table

Texts = str | Iterable[str] | None
# What shows whether letter case tells categories apart: rules, labels, or their column's name.
Case = RuleSet | Table | str | None
_SIGN = re.compile("<=|>=|!=|==?|<|>")


class Where(NamedTuple):
    column: str
    sign: str
    value: str


def parse_where(texts: Texts, header: Header) -> list[Where]:
    listed = [texts] if isinstance(texts, str) else texts or ()
    return [test for text in listed for test in _parse(text, header)]


def _parse(text: str, header: Header) -> list[Where]:
    """One test, or several between commas. Names and values may hold signs and commas too."""
    parts = [_test(part, header) for part in text.split(",")]
    if all(parts):
        return list(filter(None, parts))
    if (whole := _test(text, header)) is not None:
        return [whole]
    if (sign := _SIGN.search(text)) is None:
        raise InputError(
            f"--where takes a test such as Outlook=Sunny or age>30, not {quoted(text)}."
        )
    name = text[: sign.start()].strip()
    raise InputError(f"there is no column {quoted(name)}. {suggest(name, header.names, 'columns')}")


def _test(text: str, header: Header) -> Where | None:
    for sign in _SIGN.finditer(text):
        if (name := header.find(text[: sign.start()].strip())) is not None:
            return Where(name, sign.group().replace("==", "="), text[sign.end() :].strip())
    return None


def as_conditions(tests: Sequence[Where], feature_of: Callable[[str], Feature]) -> list[Conditions]:
    """A list of its own for each test, since two may be on one column."""
    features = {name: feature_of(name) for name in dict.fromkeys(test.column for test in tests)}
    pairs = ((features[test.column], test) for test in tests)
    return [Conditions((own,), [(_condition(test, own),), ()]) for own, test in pairs]


def _condition(test: Where, feature: Feature) -> Condition:
    try:
        value = READERS[feature.type](test.value)
    except ValueError as error:
        raise InputError(f"--where {quoted(''.join(test))}: the value is {error}.") from None
    if test.sign in ("=", "!="):
        _check_seen(feature, test.value)
        values = () if value is None else (value,)
        if test.sign == "!=":
            return NoneOf(feature.name, values)
        return OneOf(feature.name, values, or_missing=value is None)
    if value is None or isinstance(value, str | bool):
        raise InputError(f"--where {quoted(''.join(test))}: {test.sign} compares numbers or dates.")
    if test.sign.startswith("<"):
        return Between(feature.name, high=value, includes_high=test.sign == "<=")
    return Between(feature.name, low=value, includes_low=test.sign == ">=")


def _check_seen(feature: Feature, text: str) -> None:
    known = map(feature.identity, feature.values)
    if feature.type == "text" and text and feature.identity(text) not in known:
        hint = suggest(text, map(spell, feature.values), "values")
        raise InputError(f"column {quoted(feature.name)} has no value {quoted(text)}. {hint}")


def feature_in(table: Table, name: str, case: Case, sizes: Rows | None = None) -> Feature:
    """The column as training would declare it. `sizes` are the rows that each row stands for."""
    raw = table.plain_numbers(name) or table.usable(name, table.column(name))
    if isinstance(raw, NumberColumn | Timestamps):
        return Feature(name, raw.type if isinstance(raw, NumberColumn) else "date")
    cells, counts = as_coded(raw).used()
    with table.locating(name, cells):
        typed = infer_type(cells.values, counts, table.conventions(name))
    if typed.type != "text":
        return Feature(name, typed.type, written=typed.written)

    def by_label(wanted: list[int]) -> Rows:
        beside = case if isinstance(case, Table) else table
        target = table.find(case) if isinstance(case, str) else beside.names[-1]
        labels = as_coded(beside.column(target or name))
        pairs = np.zeros((len(cells.values) + 1, len(labels.values) + 1), np.intp)
        np.add.at(pairs, (cells.codes, labels.codes), 1 if sizes is None else sizes)
        return pairs[wanted]

    if isinstance(case, RuleSet):
        is_exact = any(f.match for f in case.features if identity(f.name) == identity(name))
    else:
        is_exact = name != case and find_categories(cells.values, counts, by_label).exact
    values = tuple(filter(None, map(read_text, cells.values)))
    seen = Feature(name, "text", values, "case" if is_exact else None)
    return replace(seen, written=Written(missing=usual_missing_words(seen)))


def first_matches(table: Table, conditions: Conditions) -> Rows:
    columns = columns_for(table, conditions.tested)
    return Matcher(conditions.features, conditions.whens).decide(columns, table.row_count)


def rows_where(table: Table, texts: Texts, case: Case, *, inside: bool = True) -> Rows:
    """The rows that pass every test; or without `inside`, the others."""
    tests = parse_where(texts, table)
    passing = np.ones(table.row_count, bool)
    for conditions in as_conditions(tests, partial(feature_in, table, case=case)):
        passing &= first_matches(table, conditions) == 0
    if not len(rows := np.flatnonzero(passing == inside)):
        raise no_rows(table.source, tests, inside)
    return rows


def no_rows(source: str, tests: Sequence[Where], inside: bool) -> InputError:
    return InputError(f"there is no row{selection(map(''.join, tests), inside)} in {source}.")


def selection(texts: Texts, inside: bool = True) -> str:
    """Words to follow "rows" or a table's name."""
    tests = " and ".join([texts] if isinstance(texts, str) else texts or ())
    return tests and (" where {}" if inside else ", outside {}").format(printable(tests))
