"""Dates as people write them. The time is dropped; with a zone, the day is the one in UTC."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import lru_cache

from id3gen.common.errors import quoted
from id3gen.rules.cells import DATE_PATTERN, MONTHS, as_number, date_pattern, from_number, full_year
from id3gen.rules.values import Written
from id3gen.tables.options import DATE_ORDERS
from id3gen.tables.parse.conventions import (
    AmbiguousCell,
    BadCell,
    Conventions,
    Reading,
    Trial,
    Words,
)

_LONGEST = 80
_ANY_CENTURY = 1950  # for asking whether a text is a date at all
_MINUTES_A_DAY = 24 * 60

_find_time = re.compile(
    r"(?:T| )(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})(?P<rest>[0-9:.]*)(?:\s?(?P<half>[ap])m)?"
    r"(?P<zone> ?(?:z|utc|gmt|(?P<sign>[+-])(?P<h>[0-9]{2}):?(?P<m>[0-9]{2})?(?::[0-9]{2})?))?\Z",
    re.IGNORECASE,
).search
_has_iso_form = re.compile(DATE_PATTERN).fullmatch
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY = r"(?P<d>[0-9]{1,2})(?:st|nd|rd|th|[.])?"
_MONTH = r"(?P<m>[a-z]{3,9})[.]?"
_YEAR = r"(?P<y>[0-9]{4}|[0-9]{2})"
_FORMS = [
    re.compile(form, re.IGNORECASE).fullmatch
    for form in (
        r"(?P<y>[0-9]{4})(?P<s>[-/.])(?P<m>[0-9]{1,2})(?P=s)(?P<d>[0-9]{1,2})",
        rf"(?P<a>[0-9]{{1,2}})(?P<s>[-/.])(?P<b>[0-9]{{1,2}})(?P=s){_YEAR}",
        rf"{_WEEKDAY}{_DAY}[-/ ]?{_MONTH},?[-/ ]?{_YEAR}",
        rf"{_WEEKDAY}{_MONTH}[- ]{_DAY},?[- ]{_YEAR}",
        r"(?P<y>[0-9]{4})年(?P<m>[0-9]{1,2})月(?P<d>[0-9]{1,2})日",
    )
]
_ROLES = {"dmy": {"a": "d", "b": "m"}, "mdy": {"a": "m", "b": "d"}}
_ROLES["ymd"] = {"a": "y", "b": "m", "y": "d"}


def _day(word: str) -> str:
    """Without the time. Timestamps seldom repeat, but their days do, and are parsed once."""
    return word[: time.start()].rstrip(", ") if (time := _find_time(word)) else word


def _match(day: str) -> re.Match[str] | None:
    return next(filter(None, (form(day) for form in _FORMS)), None)


def _spans(found: re.Match[str], order: str) -> dict[str, tuple[int, int]]:
    """Where y, m and d stand. `order` settles only the spellings that need it."""
    roles = _ROLES[order] if "a" in found.groupdict() else {}
    return {roles.get(name, name): found.span(name) for name in found.groupdict() if name != "s"}


def _parts(day: str, order: str) -> dict[str, str] | None:
    found = _match(day)
    return found and {name: day[slice(*span)] for name, span in _spans(found, order).items()}


def _number(parts: dict[str, str] | None, first_year: int | None) -> float | None:
    if parts is None:
        return None
    try:
        month = int(parts["m"]) if parts["m"].isdigit() else MONTHS[parts["m"].lower()]
        return as_number(date(full_year(parts["y"], first_year), month, int(parts["d"])))
    except (KeyError, ValueError):
        return None


def is_date(word: str) -> bool:
    return len(word) <= _LONGEST and _is_day(_day(word))


@lru_cache(maxsize=2**15)
def _is_day(day: str) -> bool:
    if (found := _match(day)) is None:
        return False
    if "a" in found.groupdict() and found["s"] != "/" and len(day) < 8:
        return False  # 1.2.10 is a version and 4-4-12 a code
    return any(_number(_parts(day, order), _ANY_CENTURY) for order in DATE_ORDERS)


def is_iso(word: str) -> bool:
    return _has_iso_form(word) is not None and _is_day(word[:10])


def read_dates(words: Words, conventions: Conventions) -> Reading:
    """Read a column's words under one order of day, month and year. Raises BadCell."""
    days = {position: word[:10] for position, word in words.items()}
    shifts = {}
    for position, word in words.items():
        if not _has_iso_form(word):
            if len(word) > _LONGEST:
                raise _unreadable(position, word)
            days[position] = _day(word)
            if (time := _find_time(word)) and time["zone"]:
                shifts[position] = _days_to_utc(time)
    first_seen = {day: position for position, day in reversed(days.items())}
    distinct = dict(sorted((position, day) for day, position in first_seen.items()))
    reading = _read_days(distinct, conventions)
    number = dict(zip(distinct.values(), reading.numbers, strict=True))
    numbers = [number[day] + shifts.get(position, 0) for position, day in days.items()]
    if shifts and not 1 <= min(numbers) <= max(numbers) <= as_number(date.max):
        raise _unreadable(position := next(iter(shifts)), words[position])
    written = replace(reading.written, zone="UTC" if shifts else None)
    return replace(reading, numbers=numbers, written=written)


def has_time_of_day(word: str) -> bool:
    time = _find_time(word)
    return time is not None and bool((time["hour"] + time["minute"] + time["rest"]).strip("0:."))


def _days_to_utc(time: re.Match[str]) -> int:
    hour = int(time["hour"])
    if time["half"]:
        hour = hour % 12 + (12 if time["half"].lower() == "p" else 0)
    offset = 60 * int(time["h"] or 0) + int(time["m"] or 0)
    minutes = 60 * hour + int(time["minute"]) + (offset if time["sign"] == "-" else -offset)
    return minutes // _MINUTES_A_DAY


def _read_days(days: Words, conventions: Conventions) -> Reading:
    """In the format that the rules record, if all fit it; else in the one that these show."""
    recorded, given = conventions.recorded.date_format, conventions.date_order
    first_year = conventions.first_year or conventions.recorded.first_year
    as_recorded: list[float | None] = []
    if recorded and (given or conventions.settled) in (None, _order_of(recorded)):
        fits = re.compile(date_pattern(recorded)).fullmatch
        matches = (_match(day) if is_iso(day) else fits(day) for day in days.values())
        as_recorded = [_number(found and found.groupdict(), first_year) for found in matches]
        if None not in as_recorded:
            numbers = [number for number in as_recorded if number is not None]
            uses_it = not all(map(is_iso, days.values()))
            written = Written(date_format=recorded, first_year=first_year)
            return Reading(numbers, _order_of(recorded) if uses_it else None, written=written)
    reading = _infer_days(days, given or conventions.settled, first_year)
    for (position, day), then, now in zip(days.items(), as_recorded, reading.numbers, strict=False):
        if then not in (None, now) and not given:
            raise BadCell(
                position,
                f"{quoted(day)} is {_iso(then)} in the rules' format, {recorded}, but the rest of "
                "the column is in another order. Choose with --date-order.",
            )
    return reading


def _infer_days(days: Words, given: str | None, first_year: int | None) -> Reading:
    if all(map(_has_iso_form, days.values())):
        with suppress(ValueError):  # no such day, which is reported below
            return Reading([as_number(date.fromisoformat(day)) for day in days.values()])

    def parse(day: str, order: str) -> float | None:
        return _number(_parts(day, order), first_year or _ANY_CENTURY)

    trial = Trial.run(days, [given] if given else _likely_orders(days), parse)
    if not trial.fitting:
        raise _unreadable(position := trial.misfit(), days[position])
    if (disputed := trial.disputed()) is not None:
        choices = (f"{_iso(parse(days[disputed], o))} (--date-order {o})" for o in trial.fitting)
        raise AmbiguousCell(disputed, f"{quoted(days[disputed])} could be {' or '.join(choices)}.")
    order, numbers = trial.fitting[0], trial.numbers(trial.fitting[0])
    unusual = {position: day for position, day in days.items() if not is_iso(day)}
    if first_year is None:
        _ask_for_century(unusual, order)
    settled = order if len(trial.fitting) == 1 else None
    formats = Counter(_format_of(day, order) for day in unusual.values())
    shown = [each for each in formats if settled or _order_of(each) is None]
    commonest = max(sorted(shown), key=formats.__getitem__, default=None)
    has_short_years = any("YYYY" not in each for each in formats)
    written = Written(date_format=commonest, first_year=first_year if has_short_years else None)
    example = next(iter(unusual.values()))
    return Reading(numbers, settled, f"{quoted(example)} as {_iso(parse(example, order))}", written)


def _ask_for_century(days: Words, order: str) -> None:
    for position, day in days.items():
        year = (_parts(day, order) or {})["y"]
        try:
            full_year(year, None)
        except ValueError:
            raise BadCell(
                position,
                f"{quoted(day)} could be in 19{year} or 20{year}. Name the earliest year that "
                "two digits can stand for, such as --first-year 1930.",
            ) from None


def _format_of(day: str, order: str) -> str:
    """Such as DD/MM/YYYY. A weekday, and the "st" of 1st, are left out."""
    found = _match(day)
    assert found is not None
    spans = sorted(_spans(found, order).items(), key=lambda item: item[1])
    starts = [start for _, (start, _) in spans[1:]]
    ends = [day[stop:start] for (_, (_, stop)), start in zip(spans, [*starts, None], strict=True)]
    tokens = {"d": "DD", "m": "MM", "y": "YYYY"}
    for name, span in spans:
        text = day[slice(*span)]
        if name == "m" and not text.isdigit():
            tokens[name] = "Mon"
        elif name == "y" and len(text) < 4:
            tokens[name] = "YY"
    return "".join(
        tokens[name] + re.sub("[A-Za-z]", "", end)[-2:]
        for (name, _), end in zip(spans, ends, strict=True)
    )


def _order_of(date_format: str) -> str | None:
    """None where the text itself shows the order, by a month's name or a whole year in front."""
    if "Mon" in date_format or date_format.startswith("YYYY"):
        return None
    return "".join(dict.fromkeys(re.findall("[YMD]", date_format))).lower()


def _likely_orders(words: Words) -> tuple[str, ...]:
    """A short year comes first only between dashes, as in 24-01-31."""
    return DATE_ORDERS if any("-" in word for word in words.values()) else ("dmy", "mdy")


def _iso(day: float | None) -> str:
    return str(from_number(day or 1.0, "date"))


def _unreadable(position: int, word: str) -> BadCell:
    if is_date(word):
        problem = "has day and month in another order than the rest. Check it, or --date-order."
    elif word.replace(".", "", 1).isdigit():
        problem = "is a number, not a date. If a spreadsheet wrote it, format the column as dates."
    else:
        problem = (
            "is not a date such as 2024-01-31. Correct it, or leave it empty if it is missing."
        )
    return BadCell(position, f"{quoted(word)} {problem}")
