"""How each engine spells awkward text and exact numbers.

An escaped literal holds none of the characters that an engine, a driver or dbt might act on.
"""

import re
from collections.abc import Callable
from decimal import Decimal
from itertools import groupby

from id3gen.layout import sql_string
from id3gen.rules.cells import spell

_SPECIAL = frozenset("\\%${}:?;#")


def is_special(character: str) -> bool:
    return character in _SPECIAL or not character.isprintable()


def concatenated(function: str) -> Callable[[str], str]:
    """For engines without escapes: `('a' || char(92) || 'b')`."""

    def escape(text: str) -> str:
        pieces: list[str] = []
        for special, run in groupby(text, is_special):
            if special:
                pieces += (f"{function}({ord(character)})" for character in run)
            else:
                pieces.append(sql_string("".join(run)))
        while len(pieces) > 50:  # a long chain would pass the limit on expression depth
            pieces = [f"({' || '.join(pieces[at : at + 50])})" for at in range(0, len(pieces), 50)]
        return f"({' || '.join(pieces)})"

    return escape


def _unicode_escaped(text: str) -> str:
    def escaped(character: str) -> str:
        code = ord(character)
        if not is_special(character) and character != "'":
            return character
        return f"\\u{code:04X}" if code <= 0xFFFF else f"\\U{code:08X}"

    return "".join(map(escaped, text))


def postgres_escaped(text: str) -> str:
    return f"E'{_unicode_escaped(text)}'"


def spark_escaped(text: str) -> str:
    return f"'{_unicode_escaped(text)}'"


def mysql_escaped(text: str) -> str:
    """Hex is the same in both backslash modes, and on a connection in any character set."""
    if text.isascii() and not any(map(is_special, text)):
        return f"_utf8mb4{sql_string(text)}"
    return f"_utf8mb4 X'{text.encode().hex()}'"


def double(number: float) -> str:
    """With an exponent, since `0.1` alone is a DECIMAL on most engines."""
    written = spell(number)
    return (
        written if "e" in written or (number.is_integer() and abs(number) < 1e9) else f"{written}e0"
    )


def sqlite_double(number: float) -> str:
    """Older SQLite reads some long decimals as the neighbouring double, so these are computed."""
    _, digits, exponent = Decimal(spell(abs(number))).as_tuple()
    assert isinstance(exponent, int)
    if (len(digits) < 6 and -5 <= exponent <= 0) or (number.is_integer() and abs(number) < 2**53):
        return spell(number)
    if len(digits) < 16 and -22 <= exponent < 0:  # both sides are exact, so the quotient is right
        return f"({Decimal(spell(number)).scaleb(-exponent):f} / 1e{-exponent})"
    numerator, denominator = number.as_integer_ratio()
    power = 1 - denominator.bit_length()
    while abs(numerator) >= 2**53:
        numerator, power = numerator // 2, power + 1
    steps = [min(62, abs(power) - done) for done in range(0, abs(power), 62)]
    sign = " * " if power > 0 else " / "
    return "(" + sign.join([f"{numerator} * 1.0", *(str(2**step) for step in steps)]) + ")"


def comment(text: str) -> str:
    """Text that is safe after `--` on every engine, and to drivers and dbt."""
    return re.sub(r"[\\%${}:?;]", "_", "".join(c if c.isprintable() else "_" for c in text)).strip()
