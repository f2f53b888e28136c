"""Tests as a person writes them, on the columns themselves. They are right, or they raise.

A column that cannot be tested so gets the full reading of `sql.keys`, ahead of the tests.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from datetime import date, timedelta

from id3gen.common.text import sql_string
from id3gen.rules.cells import NUMBER_PATTERN, spell
from id3gen.rules.logic.lowering import Block
from id3gen.rules.values import (
    Between,
    Condition,
    Feature,
    NoneOf,
    OneOf,
    Value,
    named_values,
)
from id3gen.sql.case import LONG_LIST, CaseBuilder, either
from id3gen.sql.dialect import Dialect, Plain
from id3gen.sql.keys import minds_numbers, spelling, stand_ins
from id3gen.sql.kinds import HOLDS
from id3gen.sql.literals import comment, fits_float32
from id3gen.targets.program import Program

_YEARS = range(1678, 2262)  # which a timestamp in nanoseconds can be compared with
_AT_MIDNIGHT = {"<=": "<", ">": ">="}  # of the next day, so that a time of day does not matter
_UNTYPED = Plain(guards={}, guard=("", ""))


def needs_reading(feature: Feature) -> bool:
    """Whether the rule file shows that a number, date or boolean came as text, or with a zone."""
    written = feature.written
    return bool(written.missing or written.is_spelled)


class PlainBuilder(CaseBuilder):
    def __init__(
        self,
        program: Program,
        dialect: Dialect,
        block: Block,
        kinds: Mapping[str, str],
        read_fully: Collection[str],
    ) -> None:
        """`kinds` has the kind of each feature's column, where that is known."""
        ruleset = program.ruleset
        super().__init__(ruleset, dialect, block)
        self._plain, self._kinds = dialect.plain or _UNTYPED, kinds
        self._is_long = not program.is_short
        self._minding = set(filter(self._minds_numbers, ruleset.categories))
        self.in_place = {
            feature.name: feature
            for feature in ruleset.tested
            if feature.name not in read_fully and self._fits_in_place(feature)
        }

    def _fits_in_place(self, feature: Feature) -> bool:
        kind, tests = self._kinds.get(feature.name), self.ruleset.tests[feature.name]
        if feature.type == "text":
            return self._text_fits(feature)
        if self.dialect.plain is None:
            return False
        if HOLDS.get(kind) != feature.type if kind else needs_reading(feature):
            return False
        named = [(test, value) for test in tests for value in named_values(test)]
        if feature.type == "date":
            return all(isinstance(t, Between) and int(str(day)[:4]) in _YEARS for t, day in named)
        return all(isinstance(value, float | bool) and abs(value) < 2**53 for _, value in named)

    def _text_fits(self, feature: Feature) -> bool:
        kind, blanks = self._kinds.get(feature.name), feature.name in self._tell_blanks
        keys = [*self.ruleset.categories[feature.name], *feature.missing_keys * blanks]
        if kind not in (None, "text", "boolean" if feature.written.boolean else None):
            return False
        if (feature.exact and blanks) or stand_ins(self.dialect, feature, keys):
            return False
        if "\n" in self._text_key(feature, "x", keys):
            return False
        if kind == "text" or feature.name not in self._minding:
            return True
        are_codes = feature.values and all(
            re.fullmatch(NUMBER_PATTERN, str(v)) for v in feature.values
        )
        return self._refuses_numbers(feature) and not are_codes

    def _minds_numbers(self, name: str) -> bool:
        """The words for true and false already hold each way that 0 and 1 are printed."""
        feature = self.ruleset.feature[name]
        keys = self.ruleset.categories[name].keys() - feature.aliases.keys()
        return minds_numbers(self.dialect, feature, keys, name in self._tell_blanks)

    def _refuses_numbers(self, feature: Feature) -> bool:
        return bool(self._plain.fold) and feature.match is None and not feature.written.boolean

    def guards(self, columns: Mapping[str, str]) -> Iterator[tuple[str, str]]:
        """Arms that raise an error for a column that the engine would misread."""
        for name, feature in self.in_place.items():
            test = self._plain.guards.get(feature.type)
            is_needed = feature.type != "text" or feature.written.boolean
            if test and is_needed and name not in self._kinds:
                message = self.dialect.literal(f"{comment(name)} is not a {feature.type} column")
                parts = {"test": self.dialect.fill(test, columns[name]), "message": message}
                when, then = (each.format(x=columns[name], **parts) for each in self._plain.guard)
                yield when, then

    def notes(self) -> list[str]:
        """What a reviewer would wonder about."""
        types = {
            feature.type
            for name, feature in self.in_place.items()
            if feature.match is None and self._kinds.get(name) not in ("integer", "decimal")
        }
        notes = [note for kind, note in self._plain.notes.items() if kind in types]
        if any(f.missing_keys and f.name in self._tell_blanks for f in self.in_place.values()):
            notes.append("In a list, '' and the words after it stand for missing cells.")
        if any(feature.written.boolean for feature in self.in_place.values()):
            notes.append("A column of two values may also hold booleans, or 1 and 0.")
        return notes

    def test(self, test: Condition, x: str, alone: bool) -> str:
        if (feature := self.in_place.get(test.feature)) is None:
            return super().test(test, x, alone)
        if feature.type == "text":
            return self._text_test(feature, test, x, alone)
        kind, literal = self._kinds.get(feature.name), self.dialect.literal
        column = x
        if kind is None or feature.type != "number":  # a known number needs no guard
            x = self._plain.cells.get(feature.type, "{}").format(column)
        cell = f"CAST({x} AS {self.dialect.number_type})" if kind == "wide" else x
        if not isinstance(test, Between):
            listed = (self._value(value, kind, len(test.values) > 1) for value in test.values)
            holds = self.listing(cell, isinstance(test, OneOf), listed)
        else:
            holds = " AND ".join(
                f"{x} {_AT_MIDNIGHT[sign]} {literal(end + timedelta(1))}"
                if isinstance(end, date) and sign in _AT_MIDNIGHT
                else f"{cell} {sign} {self._value(end, kind, False)}"
                for sign, end in test.bounds
            )
        others = [self._plain.is_null.format(column) * test.or_missing]
        if feature.type == "number" and self.dialect.has_nan and kind not in ("integer", "decimal"):
            is_open = isinstance(test, Between) and test.high is None
            passes = isinstance(test, NoneOf) or (is_open and not self._plain.nan_is_unordered)
            if passes != test.or_missing or not self._plain.nan_is_greatest:
                if test.or_missing:
                    others.append(self._plain.is_nan.format(x))
                elif holds:
                    holds += f" AND {self._plain.not_nan.format(x)}"
        if test.or_missing and len(named_values(test)) == 2 and isinstance(test, Between):
            holds = f"({holds})"
        return either([holds, *others], alone)

    def _value(self, value: Value, kind: str | None, in_list: bool) -> str:
        """Some engines narrow a list of numbers to the type of a float32 column."""
        if not isinstance(value, float):
            return self.dialect.literal(value)
        is_exact = self._plain.is_exact(value) and (not in_list or fits_float32(value))
        is_short = re.fullmatch("-?[0-9.]{1,16}", spell(value))
        doubtful = (None, "float", *["double", "wide"] * (not self._plain.widens_decimals))
        if is_short and (is_exact or kind not in doubtful):
            return spell(value)
        return self.dialect.typed_double(value)

    def _text_test(self, feature: Feature, test: Condition, x: str, alone: bool) -> str:
        is_among, gaps = isinstance(test, OneOf), feature.missing_keys
        is_null = self._plain.is_null.format(x)
        keys = [str(key) for key in self.named(test) if key not in gaps]
        if is_among == test.or_missing:  # else blanks go the way of any text that is not named
            keys += ["", *gaps]
        if self._is_long and self._is_quick_to_match(feature, keys):
            cased = (re.sub("[a-z]", lambda letter: _either_case(letter[0]), key) for key in keys)
            pattern = sql_string(f" *({'|'.join(cased)}) *")
            holds = "NOT " * (not is_among) + self._plain.quick_match.format(x=x, pattern=pattern)
            return either([holds, is_null * test.or_missing], alone)
        key, lists_gaps = self._text_key(feature, x, keys), is_among and test.or_missing
        key = self.dialect.bytewise.format(f"coalesce({key}, '')" if lists_gaps else key)
        key, words = self.dialect.unpadded(key, keys) if feature.exact else (key, keys)
        holds = self.listing(key, is_among, map(self.dialect.literal, words))
        return either([holds, is_null * (test.or_missing and not lists_gaps)], alone)

    def _is_quick_to_match(self, feature: Feature, keys: Collection[str]) -> bool:
        are_words = 0 < len(keys) <= LONG_LIST and re.fullmatch("[a-z0-9 _#/-]*", "".join(keys))
        return bool(self._plain.quick_match and are_words and self._refuses_numbers(feature))

    def _text_key(self, feature: Feature, x: str, keys: Collection[str]) -> str:
        plain = self._plain
        if plain.fold is None or feature.match is not None:
            return spelling(self.dialect, feature, keys, x)
        kind = self._kinds.get(feature.name)
        may_be_enum = not plain.enums_are_text and feature.name not in self._minding
        is_cast = kind != "text" and (feature.written.boolean or may_be_enum)
        return plain.fold(self.dialect, plain.to_text.format(x) if is_cast else x, keys)


def _either_case(letter: str) -> str:
    """RE2 can widen [Kk] to the Kelvin sign, and [Ss] to the long s.

    A third member stops that, and no text holds a surrogate.
    """
    third = r"\x{D800}" if letter in "ks" else ""
    return f"[{letter.upper()}{letter}{third}]"
