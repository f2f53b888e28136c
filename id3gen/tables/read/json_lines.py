"""JSON Lines: an object on each line. A key that a line lacks is a missing cell."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, compress, count
from typing import Any, TextIO

from id3gen.common import progress
from id3gen.common.errors import InputError, counted, quoted
from id3gen.rules.cells import read_text
from id3gen.tables.coding import RawColumn, from_cells
from id3gen.tables.options import ReadOptions
from id3gen.tables.read.content import as_text, open_content, reading
from id3gen.tables.table import Columns, Table, check_names

_ONE_A_LINE = "JSON Lines has one whole object on each line"
_BLOCK = 2**16  # characters
_MARK = -804_175_263


class JsonColumns(Columns):
    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self.rows: list[dict[str, Any]] = []
        self.written: list[str] = []  # each row's own text
        self.lines: list[int] = []

    def cells(self, position: int) -> list[Any]:
        name = self._names[position]
        return [row.get(name) for row in self.rows]

    def load(self, position: int) -> RawColumn:
        return from_cells(self.cells(position))

    def line(self, row: int) -> int:
        return self.lines[row]

    def texts(self, position: int) -> list[str]:
        return [cell if type(cell) is str else _text(cell) for cell in self.cells(position)]


def _text(cell: object) -> str:
    if isinstance(cell, dict | list):
        return json.dumps(cell, ensure_ascii=False)
    return read_text(cell) or ""


def read_json_lines(
    text: TextIO, source: str, options: ReadOptions, batch_cells: int | None, path: str | None
) -> Iterator[Table]:
    """Batches share their names, so a file that has more than one is first read for its keys.

    `path` is None for a pipe, where the first batch has to show them all.
    """
    names: list[str] = []
    notes: list[str] = []
    settled: dict[str, str] = {}
    batch, done, cells = JsonColumns(names), 0, 0

    def table() -> Table:
        if not done:
            names.extend(_keys(batch.rows))
            if path is not None and batch_cells is not None and cells >= batch_cells:
                names[:] = _keys_in(path, options.encoding)
            check_names(names, source)
        elif path is None:
            _refuse_new_keys(batch, names, source)
        progress.report(f"Reading {source}: {counted(done + len(batch.rows), 'row')}")
        shared: dict[str, Any] = {"first_row": done, "settled": settled}
        return Table(tuple(names), len(batch.rows), batch, source, options, notes, **shared)

    for number, line, row in _rows(text, source, options.encoding):
        if batch_cells is not None and cells >= batch_cells:
            yield table()
            batch, done, cells = JsonColumns(names), done + len(batch.rows), 0
        batch.rows.append(row)
        batch.lines.append(number)
        if batch_cells is not None:
            batch.written.append(line)
        cells += max(len(row), len(names), 1)
    if not batch.rows:
        raise InputError(f"{source} is empty.")
    only = batch.rows[0].values() if done + len(batch.rows) == 1 else ()
    if only and all(isinstance(cell, dict | list) for cell in only):
        raise InputError(f"{source} is one JSON document, not a table. {_ONE_A_LINE}.")
    yield table()


def _rows(text: TextIO, source: str, encoding: str) -> Iterator[tuple[int, str, dict[str, Any]]]:
    """Each with its line's number and text."""
    done = 0
    with reading(source, encoding):
        while block := list(map(str.strip, text.readlines(_BLOCK))):
            numbers, lines = list(compress(count(done + 1), block)), list(filter(None, block))
            rows = _together(lines) or map(partial(_row, source), numbers, lines)
            yield from zip(numbers, lines, rows, strict=True)
            done += len(block)


def _together(lines: list[str]) -> list[dict[str, Any]] | None:
    """In one call, which is three times as fast and shares the keys. None if a line is at fault.

    A mark between the lines shows that no object ran over from one to the next.
    """
    try:
        parsed: list[Any] = json.loads(f"[{f',{_MARK},'.join(lines)}]")
    except (ValueError, RecursionError):
        return None
    rows, marks = parsed[::2], parsed[1::2]
    is_whole = len(rows) == len(lines) and marks == [_MARK] * (len(lines) - 1)
    return rows if is_whole and set(map(type, rows)) == {dict} else None


def _row(source: str, number: int, line: str) -> dict[str, Any]:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError) as error:
        row = getattr(error, "msg", "It is too large").removesuffix(" at")
    if not isinstance(row, dict):
        raise InputError(f"{source}, line {number}: {_fault(line, row)}. {_ONE_A_LINE}.")
    return row


def _fault(line: str, found: object) -> str:
    if line.startswith("[") or line == "{":
        return "a JSON array starts here" if line[0] == "[" else "an object runs over several lines"
    reason = f" ({found.lower()})" if isinstance(found, str) and line[0] == "{" else ""
    return f"{quoted(line)} is not a JSON object{reason}"


def _keys(rows: Iterable[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(rows)))


def _keys_in(path: str, encoding: str) -> list[str]:
    with open_content(path) as content, as_text(content, encoding) as text:
        return _keys(row for _, _, row in _rows(text, path, encoding))


def _refuse_new_keys(batch: JsonColumns, names: Sequence[str], source: str) -> None:
    for key in sorted(set(_keys(batch.rows)) - set(names)):
        line = next(n for n, row in zip(batch.lines, batch.rows, strict=True) if key in row)
        raise InputError(
            f"{source}, line {line}: the key {quoted(key)} is in none of the first rows, which "
            "give a pipe its columns. Give a file instead."
        )
