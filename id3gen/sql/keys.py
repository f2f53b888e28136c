"""SQL that reads a cell as `rules.cells` and `rules.spelling` do, whatever the column's type.

The result, the cell's key, is NULL where the cell is missing, and an error where it is unreadable.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import partial
from string import ascii_lowercase, ascii_uppercase
from unicodedata import normalize

from id3gen.common.text import sql_string
from id3gen.rules.cells import MISSING_WORDS, NUMBER_PATTERN
from id3gen.rules.spelling import capitals
from id3gen.rules.values import FALSE_WORDS, TRUE_WORDS, Feature, Written
from id3gen.sql import spelled
from id3gen.sql.dialect import Dialect
from id3gen.sql.literals import case, comment, listed

_COLUMN = "\0"
_ASCII_SMALL = str.maketrans(ascii_uppercase, ascii_lowercase)
_is_numeral = re.compile(NUMBER_PATTERN).fullmatch
_Arm = tuple[str, str]  # a test, and the key where it holds


def cell_key(
    dialect: Dialect,
    feature: Feature,
    column: str,
    keys: Collection[str],
    *,
    blanks: bool,
    uncastable: bool = False,
    ends: Collection[float] = (),
) -> str:
    """`keys` are those that text will be compared with; other text may come out as anything else.

    Without `blanks`, missing text is left as text, for tests that treat it like any other value.
    Text keys are compared through `dialect.bytewise`. A number is compared with `ends`,
    and is `uncastable` if its column has a type among the dialect's `detours`.
    """
    # The column goes in last, since its name may hold a line break that must not be indented.
    read = (
        _text_key(dialect, feature, keys, blanks)
        if feature.type == "text"
        else _typed_key(dialect, feature, uncastable, ends)
    )
    return read.replace(_COLUMN, column)


def stand_ins(dialect: Dialect, feature: Feature, keys: Collection[str]) -> dict[str, str]:
    """Keys that SQL must not spell, each with the key that its cells get instead.

    A statement with a loose accent in it fails in a database whose encoding has none.
    """
    if dialect.from_utf8 is None or feature.exact:
        return {}
    composed = {key: normalize("NFC", key) for key in keys}
    return {key: other for key, other in composed.items() if other != key and other in keys}


def cell_place(dialect: Dialect, feature: Feature, column: str, places: Mapping[str, str]) -> str:
    """Where a text cell's key is among `places`, from 1; 0 if it is not there.

    `places` gives each key's usual spelling, which is looked for first, since trim() is slow.
    A missing cell has the key "".
    """
    key = _text_key(dialect, feature, places, blanks="" in places)
    searches = [(list(places), f"coalesce({key}, '')" if "" in places else key)]
    # The text of a number is not always its key, so it must not be taken at face value.
    like_number = (s.endswith(".0") or s.lower() == "nan" for s in places.values())
    if feature.written.refuse is None and not any(like_number):
        searches.insert(0, (list(places.values()), dialect.as_text.format(x=_COLUMN)))
    found = (
        f"list_position([{', '.join(map(dialect.literal, listed))}], {cell}),"
        for listed, cell in searches
    )
    place = "\n".join(["coalesce(", *found, "0"]).replace("\n", "\n  ") + "\n)"
    return place.replace(_COLUMN, column)


def _text_key(dialect: Dialect, feature: Feature, keys: Collection[str], blanks: bool) -> str:
    fill = partial(dialect.fill, x=_COLUMN)
    text, key = fill("{text}"), spelling(dialect, feature, keys)
    missing = feature.missing_keys if blanks else ()
    arms = list(_number_arms(dialect, feature, keys, blanks))
    if missing:
        unspelt = stand_ins(dialect, feature, missing)
        words = [""] * (not feature.exact) + [word for word in missing if word not in unspelt]
        word = dialect.bytewise.format(spelling(dialect, feature, missing))
        word, gaps = dialect.unpadded(word, words) if feature.exact else (word, words)
        arms.append((f"{word} IN {listed(map(dialect.literal, gaps))}", "NULL"))
    if blanks and (feature.exact or (not missing and dialect.bytewise != "{}")):
        return case("", [*arms, (f"{dialect.length}({text}) > 0", key)])
    key = case("", arms, key) if arms else key
    return f"NULLIF({key}, '')" if blanks and not missing else key


def spelling(dialect: Dialect, feature: Feature, keys: Collection[str], x: str = _COLUMN) -> str:
    """`feature.key` of the cell's text."""
    if feature.exact:
        return dialect.as_text.format(x=x)
    key = dialect.trimmed.format(x=x)
    others = stand_ins(dialect, feature, keys)
    if feature.match is None:
        key = dialect.fold(dialect, key, keys)
    if not others:
        return key
    arms = ((f"'{one.encode().hex()}'", dialect.literal(other)) for one, other in others.items())
    return case(dialect.utf8_hex.format(key), arms, key)


def minds_numbers(dialect: Dialect, feature: Feature, keys: Collection[str], blanks: bool) -> bool:
    """Whether a text feature would misread a column of numbers that was just cast to text."""
    return any(_number_arms(dialect, feature, keys, blanks))


def _number_arms(
    dialect: Dialect, feature: Feature, keys: Collection[str], blanks: bool
) -> Iterator[_Arm]:
    """What a text feature makes of a column of numbers."""
    fill = partial(dialect.fill, x=_COLUMN)
    refuse, missing = feature.written.refuse, feature.missing_keys if blanks else ()
    has_numerals = any(map(_is_numeral, keys))
    nan_is_a_word = {feature.key("nan"), feature.key("NaN")} <= set(missing)
    nan_matters = refuse or any(key.lower() == "nan" for key in keys)
    if dialect.has_nan and (nan_matters or (blanks and (has_numerals or not nan_is_a_word))):
        yield fill(f"{dialect.holds_floats} AND lower({{text}}) IN ('nan', '-nan')"), "NULL"
    if refuse:
        message = dialect.literal(f"{comment(feature.name)} must be text - ")
        fail = fill(dialect.fail, message=message, type=dialect.number_type)
        holds = dialect.holds_numbers if refuse == "numbers" else dialect.holds_floats
        yield fill(f"{holds} AND {{x}} IS NOT NULL"), dialect.as_text.format(x=fail)
    if refuse == "numbers":
        return
    if dialect.float_digits and (has_numerals or any(map(_is_numeral, missing))):
        test, digits = map(fill, dialect.float_digits)
        test = f"{fill(dialect.holds_floats)} AND {test}"
        if gaps := list(map(sql_string, filter(_is_numeral, missing))):
            yield f"{test}\n  AND {digits} IN {listed(gaps)}", "NULL"
        yield test, digits
    if whole := [f"{word}.0" for word in missing if _is_numeral(word)]:
        yield fill(f"{{holds_numbers}} AND {{text}} IN {listed(map(sql_string, whole))}"), "NULL"
    if has_numerals:  # codes with gaps often arrive in a float column, where 1.0 is "1"
        part, size = f"{dialect.substr}({{text}}", f"{dialect.length}({{text}})"
        is_whole = fill(f"{{holds_numbers}} AND {part}, {size} - 1, 2) = '.0'")
        yield is_whole, fill(f"{part}, 1, {size} - 2)")
    if dialect.bit and ("0" in keys or "1" in keys):
        yield fill(dialect.bit[0]), dialect.as_text.format(x=fill(dialect.bit[1]))


def _typed_key(
    dialect: Dialect, feature: Feature, uncastable: bool, ends: Collection[float]
) -> str:
    fill = partial(dialect.fill, x=_COLUMN)
    text = fill("{text}")
    extra = dict.fromkeys(w.strip(" ").translate(_ASCII_SMALL) for w in feature.written.missing)
    own = {word: dialect.literal(word) for word in extra if word not in MISSING_WORDS}
    small = f"lower({text})"
    if not all(word.isascii() and "k" not in word and "i" not in word for word in own):
        caseless = [re.sub("[^ -~]", "·", word) for word in own]  # here only ASCII letters fold
        small = dialect.fold(dialect, text, [*caseless, "na"])
    word = dialect.bytewise.format(small)
    types = {"number": dialect.number_type, "boolean": dialect.boolean_type}
    message = dialect.literal(f"{comment(feature.name)} is not a {feature.type} - ")
    fail = fill(dialect.fail, message=message, type=types.get(feature.type, dialect.date_type))

    arms: list[_Arm] = []
    # A word such as -999 would otherwise be read as a value.
    if like_values := [sql for w, sql in own.items() if re.search("[0-9]|true|false", w)]:
        arms.append((f"{word} IN {listed(like_values)} AND NOT ({fill('{is_typed}')})", "NULL"))
    if feature.type == "number":
        arms += _numbers(dialect, feature.written, uncastable, ends)
    elif feature.type == "date":
        arms += _dates(dialect, feature.written)
    else:
        plain = dialect.bytewise.format(f"lower({text})")
        sides = (listed(map(sql_string, words)) for words in (FALSE_WORDS, TRUE_WORDS))
        arms += zip((f"{plain} IN {side}" for side in sides), dialect.booleans, strict=True)
    if dialect.bit and feature.type != "date":
        arms.append((fill(dialect.bit[0]), fill(dialect.bit[1])))
    is_present = f"{word} NOT IN {listed([*map(sql_string, MISSING_WORDS), *own.values()])}"
    # These readings give NULL for text that they cannot read.
    tried = list(_readings(dialect, feature, ends))
    attempts = ",\n".join([*tried, fail]).replace("\n", "\n    ")
    return case("", [*arms, (is_present, f"COALESCE(\n    {attempts}\n  )" if tried else fail)])


def _is_spelled(dialect: Dialect, written: Written, ends: Collection[float]) -> bool:
    return written.decimal is not None or any(map(dialect.misreads, ends))


def _numbers(
    dialect: Dialect, written: Written, uncastable: bool, ends: Collection[float]
) -> Iterator[_Arm]:
    fill = partial(dialect.fill, x=_COLUMN)
    test = fill(dialect.is_number)
    if _is_spelled(dialect, written, ends):
        typed = fill(dialect.is_typed)
        test = typed if test.startswith(typed) else f"{typed} AND ({test})"
    if uncastable:
        yield from ((fill(holds), fill(number)) for holds, number in dialect.any_number)
    yield test, dialect.as_number.format(x=fill("{text}") if uncastable else _COLUMN)


def _dates(dialect: Dialect, written: Written) -> Iterator[_Arm]:
    fill = partial(dialect.fill, x=_COLUMN)
    if dialect.is_instant and (dialect.instants_are_marked or written.zone):
        yield fill(dialect.is_instant), fill(dialect.utc_day)
    if dialect.styled_dates:
        yield fill(dialect.styled_dates), f"CAST({_COLUMN} AS DATE)"
    yield fill(dialect.is_date), fill(dialect.as_date)


def _readings(dialect: Dialect, feature: Feature, ends: Collection[float]) -> Iterator[str]:
    written = feature.written
    if not dialect.reads_spellings:
        return
    if feature.type == "number" and _is_spelled(dialect, written, ends):
        yield spelled.number(dialect, _COLUMN, written)
    if written.zone:
        yield spelled.zoned_day(dialect, _COLUMN)
    if written.date_format and (day := spelled.formatted_day(dialect, _COLUMN, written)):
        yield day


def translated(dialect: Dialect, text: str, keys: Collection[str], call: str = "translate") -> str:
    """A `Dialect.fold`, by way of translate()."""
    table = capitals(keys)
    if table and "".join(keys).isascii():  # a whole alphabet needs no checking by eye
        table = capitals([ascii_lowercase])
    before, after = (dialect.literal("".join(side)) for side in (table, table.values()))
    return f"{call}({text}, {before}, {after})" if table else text


def lowered(dialect: Dialect, text: str, keys: Collection[str]) -> str | None:
    """lower(), where the keys are ASCII. Only İ and the Kelvin sign lower into that from beyond."""
    letters = "".join(keys)
    if not letters.isascii():
        return None
    for stray, letter in (("İ", "i"), ("\N{KELVIN SIGN}", "k")):
        if letter in letters:
            text = spelled.replaced(dialect, text, stray, "ı")
    return f"lower({text})"


def lowered_or_translated(dialect: Dialect, text: str, keys: Collection[str]) -> str:
    """A `Dialect.fold` where lower() knows all of Unicode."""
    simple = f"lower({text})"
    return simple if lowered(dialect, text, keys) == simple else translated(dialect, text, keys)


def capitals_beyond_ascii(keys: Collection[str]) -> dict[str, str]:
    return {big: small for big, small in capitals(keys).items() if not big.isascii()}
