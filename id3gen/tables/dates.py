"""Dates as people write them. The calendar day is taken as written; the time is dropped."""

import re
from datetime import date
from functools import lru_cache

from id3gen.errors import quoted
from id3gen.rules.cells import DATE_PATTERN, as_number, from_number
from id3gen.tables.conventions import AmbiguousCell, BadCell, Conventions, Reading, Trial, Words
from id3gen.tables.options import DATE_ORDERS

_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
)
_MONTHS = {name[:end]: n for n, name in enumerate(_MONTH_NAMES, 1) for end in (3, None)}
_MONTHS["sept"] = 9
_LONGEST = 80
_FIRST_SHORT_YEAR = 1950  # two-digit years run from here to 2049

_find_time = re.compile(
    r"(?:T| )[0-9]{1,2}:[0-9]{2}[0-9:.]*(?:\s?[ap]m)?"
    r"(?P<zone> ?(?:z|utc|gmt|[+-][0-9]{2}(?::?[0-9]{2})?))?\Z",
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


def _day(word: str) -> str:
    """Without the time. Timestamps seldom repeat, but their days do, and are parsed once."""
    return word[: time.start()].rstrip(", ") if (time := _find_time(word)) else word


def _parts(day: str) -> dict[str, str] | None:
    for form in _FORMS:
        if found := form(day):
            return found.groupdict()
    return None


def _parse_day(text: str, order: str) -> float | None:
    """The day's number. `order` settles only the spellings that need it."""
    if (parts := _parts(text)) is None:
        return None
    year = parts["y"]
    if "a" not in parts:
        month, day = parts["m"], parts["d"]
    elif order == "ymd":
        year, month, day = parts["a"], parts["b"], year
    else:
        day, month = (parts["a"], parts["b"]) if order == "dmy" else (parts["b"], parts["a"])
    full_year = int(year)
    if len(year) < 4:
        full_year = _FIRST_SHORT_YEAR + (full_year - _FIRST_SHORT_YEAR) % 100
    try:
        month_number = int(month) if month.isdigit() else _MONTHS[month.lower()]
        return as_number(date(full_year, month_number, int(day)))
    except (KeyError, ValueError):
        return None


def is_date(word: str) -> bool:
    return len(word) <= _LONGEST and _is_day(_day(word))


@lru_cache(maxsize=2**15)
def _is_day(day: str) -> bool:
    if (parts := _parts(day)) is None:
        return False
    if "a" in parts and parts["s"] != "/" and len(parts["a"] + parts["b"] + parts["y"]) < 6:
        return False  # 1.2.10 is a version and 4-4-12 a code
    return any(_parse_day(day, order) is not None for order in DATE_ORDERS)


def is_iso(word: str) -> bool:
    return _has_iso_form(word) is not None and _is_day(word[:10])


def read_dates(words: Words, conventions: Conventions) -> Reading:
    """Read a column's words under one order of day, month and year. Raises BadCell."""
    unusual = [position for position, word in words.items() if not _has_iso_form(word)]
    days = {position: word[:10] for position, word in words.items()}
    for position in unusual:
        word = words[position]
        if len(word) > _LONGEST:
            raise _unreadable(position, word)
        if (time := _find_time(word)) and time["zone"]:
            raise BadCell(
                position,
                f"{quoted(word)} has a time zone, so its day depends on where it is read. "
                "Convert the column to local dates.",
            )
        days[position] = _day(word)
    first_seen = {day: position for position, day in reversed(days.items())}
    distinct = dict(sorted((position, day) for day, position in first_seen.items()))
    given = conventions.date_order or conventions.settled
    trial = Trial.run(distinct, [given] if given else _likely_orders(distinct), _parse_day)
    if not trial.fitting:
        raise _unreadable(position := trial.misfit(), words[position])
    if (disputed := trial.disputed()) is not None:
        choices = (
            f"{_iso(_parse_day(days[disputed], order))} (--date-order {order})"
            for order in trial.fitting
        )
        raise AmbiguousCell(disputed, f"{quoted(words[disputed])} could be {' or '.join(choices)}.")
    order = trial.fitting[0]
    number = dict(zip(distinct.values(), trial.numbers(order), strict=True))
    examples = (f"{quoted(words[at])} as {_iso(number[days[at]])}" for at in unusual)
    settled = order if len(trial.fitting) == 1 else None
    return Reading([number[day] for day in days.values()], settled, next(examples, None))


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
