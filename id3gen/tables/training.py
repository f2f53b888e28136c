"""From a table to a dataset: choose the columns, type them, and report what was decided."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import isfinite

import numpy as np
from numpy.typing import NDArray

from id3gen import progress
from id3gen.errors import InputError, counted, quoted
from id3gen.rules.cells import from_number
from id3gen.rules.columns import Column, Dataset, NumberColumn, Rows, TextColumn
from id3gen.rules.spelling import identity
from id3gen.rules.values import Feature
from id3gen.tables import report
from id3gen.tables.categories import find_categories
from id3gen.tables.coding import Coded, Codes, as_coded, code_type, distinct_numbers
from id3gen.tables.column_types import infer_type
from id3gen.tables.identifiers import is_number_identifier, is_text_identifier
from id3gen.tables.labels import Labels, find_labels
from id3gen.tables.memory import beside
from id3gen.tables.scoring import column_for
from id3gen.tables.table import Table

Names = str | Iterable[str]


@dataclass(frozen=True, slots=True)
class Prepared:
    dataset: Dataset
    notes: list[str]
    rows: Rows | None = None  # the table's rows that the dataset holds; None is all of them


@dataclass(frozen=True, slots=True)
class _Candidate:
    feature: Feature
    column: Column
    is_identifier: bool
    remarks: list[str] = field(default_factory=list)


def prepare(
    table: Table,
    target: object = None,
    features: Names | None = None,
    ignore: Names = (),
    categorical: Names | bool = (),
    weight: object = None,
) -> Prepared:
    """`target` and `weight` are each a column's name, or a value for each row."""
    if not table.row_count:
        raise InputError(f"{table.source} has no rows.")
    label_table, target_name = _column_or_values(table, target, "label")
    weight_table, weight_name = (None, "") if weight is None else _weight_source(table, weight)
    if weight_table is label_table and weight_name == target_name:
        raise InputError(f"{quoted(target_name)} cannot be both target and weight. Use -t.")
    taken = {target_name} if label_table is table else set()
    taken |= {weight_name} if weight_table is table else set()
    names = _feature_names(table, features, ignore, taken)
    check_distinct_names([*names, target_name], table.source)
    if isinstance(categorical, bool):
        categories = {*names, target_name} if categorical else set()
    else:
        named = _listed(categorical)
        categories = {name if name == target_name else table.require(name) for name in named}

    notes = [
        f"Read {counted(table.row_count, 'row')} and {counted(len(table.names), 'column')}"
        f"{'' if table.source == Table.source else ' from ' + table.source}.",
        *table.notes,
    ]
    table.expect([*names, *taken])
    found, labels = _read_labels(label_table, target_name, target_name in categories)
    kept = labels >= 0
    if unlabelled := table.row_count - int(kept.sum()):
        notes.append(f"Left out {counted(unlabelled, 'row')} without a label.")
    weights = None
    if weight_table is not None:
        weights = _read_weights(weight_table, weight_name, kept)
        kept &= weights > 0
    rows = None if kept.all() else np.flatnonzero(kept)
    if rows is not None:
        labels, weights = labels[rows], None if weights is None else weights[rows]

    candidates = [_read_feature(table, name, name in categories, labels, rows) for name in names]
    chosen, left_out = _choose(candidates, keep_identifiers=features is not None)
    dataset = Dataset(
        found.target,
        labels,
        tuple(candidate.feature for candidate in chosen),
        {candidate.feature.name: candidate.column for candidate in chosen},
        weights,
    )
    remarks = report.category_remarks(target_name, found.categories) if found.categories else []
    remarks += [remark for candidate in chosen for remark in candidate.remarks]
    notes.append(report.target_line(found.target, by_default=target is None))
    notes += [*report.type_lines(dataset.features), *left_out, *report.shortened(remarks)]
    return Prepared(dataset, notes, rows)


def check_distinct_names(names: Iterable[str], source: str) -> None:
    """Most SQL engines cannot tell apart names that differ only by letter case."""
    first: dict[str, str] = {}
    for name in names:
        if not name.strip(" ") or "\0" in name:
            raise InputError(f"{source} has a column named {quoted(name)}. Give it a proper name.")
        if (other := first.setdefault(identity(name), name)) != name:
            raise InputError(
                f"{source} has columns {quoted(other)} and {quoted(name)}, which differ only by "
                "letter case or spaces, so SQL would confuse them. Rename one, or --ignore it."
            )


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else [str(name) for name in names]


def _column_or_values(table: Table, given: object, default_name: str) -> tuple[Table, str]:
    """The table and the name of its column that `given` stands for."""
    if given is None:
        return table, table.names[-1]
    if isinstance(given, str | int):
        return table, table.require(str(given))
    own = beside(table, given, default_name)
    return own, own.names[0]


def _weight_source(table: Table, weight: object) -> tuple[Table, str]:
    return _column_or_values(table, weight, "weight")


def _feature_names(
    table: Table, features: Names | None, ignore: Names, taken: set[str]
) -> list[str]:
    wanted = set(table.names) - taken
    if features is not None:
        wanted = set(map(table.require, _listed(features)))
        if both := wanted & taken:
            raise InputError(
                f"{quoted(min(both))} is the target or the weight, so it cannot be a feature."
            )
    wanted -= set(map(table.require, _listed(ignore)))
    if not wanted:
        raise InputError(
            f"{table.source} has no column to learn from, apart from the target."
            f"{table.separator_advice}"
        )
    return [name for name in table.names if name in wanted]


def _read_labels(table: Table, name: str, categorical: bool) -> tuple[Labels, Codes]:
    column, counts = as_coded(table.column(name)).used()
    conventions = table.conventions(name) if table.is_text else None
    with table.locating(name, column):
        found = find_labels(
            name, column.values, counts, conventions, categorical or column.categorical
        )
    return found, column.recoded(found.positions)


def _read_weights(table: Table, name: str, labelled: NDArray[np.bool_]) -> NDArray[np.float64]:
    column = column_for(table, Feature(name, "number"))
    assert isinstance(column, NumberColumn)
    weights = column.numbers.astype(np.float64)
    bad = labelled & ~(np.isfinite(weights) & (weights >= 0))
    if bad.any():
        place = table.place(int(np.argmax(bad)))
        raise InputError(f"{place}: a weight must be a finite number, zero or more.")
    if not weights[labelled].any():
        raise InputError("every weight is zero, so there is nothing to learn from.")
    return weights


def _read_feature(
    table: Table, name: str, categorical: bool, labels: Codes, rows: Rows | None
) -> _Candidate:
    progress.report(f"Reading column {quoted(name)}")
    raw = table.plain_numbers(name) or table.column(name)
    raw = raw if rows is None else raw.take(rows)
    if isinstance(raw, NumberColumn):
        return _number_feature(table, name, raw, categorical, [])
    categorical |= raw.categorical
    cells, counts = raw.used()
    try:
        with table.locating(name, cells, rows):
            typed = infer_type(cells.values, counts, table.conventions(name), categorical)
    except InputError as error:
        raise InputError(
            f"{error} Or name the column in --categorical to keep it as text, or in --ignore."
        ) from None
    remarks = [f"{quoted(name)} {typed.remark}."] if typed.remark else []
    if typed.type != "text":
        column = NumberColumn(_spread(cells, typed.numbers), typed.type)
        return _number_feature(table, name, column, categorical, remarks)

    with table.locating(name, cells, rows):
        found = find_categories(cells.values, counts, lambda at: _by_label(cells, labels, at))
    return _Candidate(
        Feature(name, "text", found.values, found.exact),
        TextColumn(found.values, cells.recoded(found.positions)),
        is_text_identifier(len(found.values), sum(found.counts), len(labels)),
        remarks + report.category_remarks(name, found),
    )


def _spread(cells: Coded, numbers: NDArray[np.float64]) -> NDArray[np.generic]:
    """Each row's number, in a small integer type where that loses nothing."""
    largest = np.abs(numbers).max()
    if largest < 2**30 and (numbers == np.floor(numbers)).all() and cells.codes.min() >= 0:
        return numbers.astype(code_type(int(largest))).take(cells.codes)
    return cells.spread(numbers)


def _number_feature(
    table: Table, name: str, column: NumberColumn, categorical: bool, remarks: list[str]
) -> _Candidate:
    seen = distinct_numbers(column.numbers) if categorical and column.type != "boolean" else []
    if not all(map(isfinite, seen)):
        raise InputError(f"column {quoted(name)} holds infinity, which cannot be a category.")
    feature = Feature(name, column.type, tuple(from_number(n, column.type) for n in seen))
    left_out = table.row_count - len(column.numbers)
    is_identifier = column.type == "number" and is_number_identifier(column.numbers, left_out)
    return _Candidate(feature, column, is_identifier, remarks)


def _by_label(cells: Coded, labels: Codes, positions: list[int]) -> Rows:
    slots = np.full(len(cells.values), -1)
    slots[positions] = np.arange(len(positions))
    slot = cells.recoded(slots).astype(np.intp)
    width = int(labels.max()) + 1
    pairs = (slot * width + labels)[slot >= 0]
    return np.bincount(pairs, minlength=len(positions) * width).reshape(-1, width)


def _choose(
    candidates: Sequence[_Candidate], keep_identifiers: bool
) -> tuple[list[_Candidate], list[str]]:
    """The candidates worth learning from, and the report's lines on the others."""
    identifiers = [c.feature.name for c in candidates if c.is_identifier and not keep_identifiers]
    if identifiers and not any(_varies(c.column) for c in candidates if not c.is_identifier):
        identifiers = []
    empty = [c.feature.name for c in candidates if _is_empty(c.column)]
    if len(empty) == len(candidates):
        empty = []
    dropped = {*identifiers, *empty}
    chosen = [candidate for candidate in candidates if candidate.feature.name not in dropped]
    return chosen, report.left_out_lines(identifiers, empty)


def _is_empty(column: Column) -> bool:
    if isinstance(column, TextColumn):
        return not column.values
    return bool(np.isnan(column.numbers[0]) and np.isnan(column.numbers).all())


def _varies(column: Column) -> bool:
    cells = column.codes if isinstance(column, TextColumn) else column.numbers
    return not _is_empty(column) and bool((cells != cells[0]).any())
