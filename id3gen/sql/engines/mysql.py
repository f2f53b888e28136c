"""MySQL and MariaDB."""

import math
import os
import sys
from collections.abc import Collection, Sequence
from datetime import datetime
from importlib import import_module
from typing import Any

from id3gen.common.text import sql_string
from id3gen.rules.spelling import capitals
from id3gen.rules.values import Feature
from id3gen.sql.database import Database, installed
from id3gen.sql.dialect import (
    DATE,
    NUMBER,
    TEXT_NOTE,
    Carrier,
    Conversion,
    Counting,
    Dialect,
    Function,
    Plain,
    Stored,
)
from id3gen.sql.keys import lowered
from id3gen.sql.literals import is_special
from id3gen.sql.spelled import replaced
from id3gen.sql.urls import Url, refuse_unknown

_IS_BIT = "CHARSET({x}) = 'binary' AND HEX(CONCAT({x})) IN ('00', '01')"
_SSL_MODES = ("DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY")
# MySQL has no function that names a type, but its protocol has a code for each.
_TYPES = {
    **dict.fromkeys((1, 2, 3, 8, 9, 13), "integer"),
    **dict.fromkeys((10, 12, 14), "date"),
    **dict.fromkeys((15, 247, 248, 249, 250, 251, 252, 253, 254), "text"),
    **dict.fromkeys((0, 246), "decimal({},0)"),  # its size is at least its digits
    4: "float",
    5: "double",
    7: "timestamp",
    16: "bit",
}


def _escaped(text: str) -> str:
    """Hex is the same in both backslash modes, and on a connection in any character set."""
    if text.isascii() and not any(map(is_special, text)):
        return f"_utf8mb4{sql_string(text)}"
    return f"_utf8mb4 X'{text.encode().hex()}'"


def _fold(dialect: Dialect, text: str, keys: Collection[str]) -> str:
    if simple := lowered(dialect, text, keys):
        return simple
    for before, after in capitals(keys).items():
        text = replaced(dialect, text, before, after)
    return text


def _from_json(records: Sequence[str], names: Sequence[str]) -> str:
    in_hex = f"[{','.join(records)}]".encode().hex()
    paths = ", ".join(f"{name} TEXT CHARACTER SET utf8mb4 PATH '$.{name}'" for name in names)
    return f"JSON_TABLE(_utf8mb4 X'{in_hex}', '$[*]' COLUMNS ({paths})) AS probes"


def _adapt(cell: object, feature: Feature) -> Stored | None:
    if isinstance(cell, float) and math.isinf(cell):
        return "number", math.copysign(sys.float_info.max, cell)
    if not isinstance(cell, datetime):
        return None
    if cell.tzinfo is not None and 1 <= cell.timestamp() < 2**31:
        return "instant", math.floor(cell.timestamp())
    # No TIMESTAMP holds the others, and under `zone` a DATETIME would be taken for one.
    return "text" if cell.tzinfo or feature.written.zone else "timestamp", str(cell)


DIALECT = Dialect(
    name="mysql",
    aliases=("mariadb",),
    adapters=("mariadb",),
    title="MySQL",
    quote="`",
    refused_names="\\0|[\U00010000-\U0010ffff]|^ |\\s$|(?s:.{65})",
    name_rule="at most 64 characters, no emoji and no space at either end",
    escape=_escaped,
    also_escaped=lambda text: not text.isascii(),
    concat=lambda parts: f"CONCAT({', '.join(parts)})",
    result_collation=" COLLATE utf8mb4_bin",
    as_text="CONVERT({x} USING utf8mb4)",
    trimmed="TRIM(CONVERT({x} USING utf8mb4))",
    fold=_fold,
    type_name="CHARSET({x})",  # tells text from bytes; the driver tells the rest
    bytewise="CAST({} AS BINARY)",  # every collation ignores something, if only trailing spaces
    boolean_type="SIGNED",
    integer_type="SIGNED",
    has_nan=False,
    is_typed="COERCIBILITY({x}) > 4",  # as numbers and times have, but not text or bytes
    holds_numbers="CHARSET({x}) = 'binary'",  # and so do dates, which `is_number` must not pass
    # There is no typeof(). Only in floating point is 2^53 + 1 equal to 2^53.
    holds_floats="CHARSET({x}) = 'binary' AND {x} * 0 + 9007199254740993 - 9007199254740992 = 0",
    bit=(_IS_BIT, "ASCII(CONCAT({x}))"),
    matches="{text} REGEXP {pattern}",
    anchors=("(?s-i)^", "(?!.)"),
    part="SUBSTRING_INDEX(SUBSTRING_INDEX({text}, '{mark}', {n}), '{mark}', -1)",
    # `$` would let a final line break through.
    is_number=f"{{text}} REGEXP '(?s)^{NUMBER}(?!.)'",
    # An ENUM casts to its position in the list, so it goes by way of its text.
    as_number="IF(CHARSET({x}) = 'binary', CAST({x} AS DOUBLE), CAST(CONCAT({x}) AS DOUBLE))",
    is_date=f"{{text}} REGEXP '(?s-i)^{DATE}(?!.)'\n"
    "  AND TO_DAYS(substr({text}, 1, 10)) IS NOT NULL",
    make_date="CAST(FROM_DAYS(TO_DAYS(CONCAT(LPAD({y}, 4, '0'), '-', {m}, '-', {d}))) AS DATE)",
    is_instant="{is_typed} AND length({text}) > 10 AND UNIX_TIMESTAMP({x}) > 0",
    instants_are_marked=False,
    instant_type="timestamp",
    epoch="FLOOR(UNIX_TIMESTAMP({x}))",
    utc_day="DATE '1970-01-01' + INTERVAL UNIX_TIMESTAMP({x}) DIV 86400 DAY",
    # Not CONVERT_TZ, which leaves times before 1970 as they are.
    zoned_text_day="DATE(SUBTIME(CAST(CONCAT(substr({text}, 1, 16), ':00') AS DATETIME), "
    "CAST(100 * CAST(\n"
    "    RPAD(REGEXP_REPLACE(substr({text}, 17), '^[0-9:. ]+|[:A-Z]', ''), 5, '0')"
    "\n  AS SIGNED) AS TIME)))",
    has_values=False,  # MySQL and MariaDB spell VALUES differently
    fail="CAST(EXP(710 + LENGTH(CONCAT({message}, {text}))) AS {type})",
    fails_by="an EXP() that overflows",
    bind="",
    query_shape="json_table",  # the one lateral join that MariaDB has
    cell="cell.{}",
    practical_rules=20_000,
    plain=Plain(
        guards={  # only numbers and times have a coercibility of 5
            "number": "COERCIBILITY({x}) < 5 OR {x} REGEXP '[0-9][-:]'",
            "date": "COERCIBILITY({x}) < 5 OR SUBSTR({x}, 5, 1) <> '-' OR TO_DAYS({x}) IS NULL",
            "boolean": "COERCIBILITY({x}) < 5 OR {x} NOT IN (0, 1)",
            "text": _IS_BIT,
        },
        notes={
            "text": f"{TEXT_NOTE} BINARY drops any collation.\n"
            "replace() keeps lower() from making i or k of letters beyond ASCII."
        },
        guard=("IF({test},\n  EXP(710 + LENGTH(CONCAT({message}, {x}))), 0)", "NULL"),
    ),
    function=Function(
        create="CREATE FUNCTION {name}(\n  {parameters}\n) RETURNS {returns}\n"
        "DETERMINISTIC NO SQL\nRETURN {body}",
        types={"text": "LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin", "double": "DOUBLE"}
        | {"integer": "BIGINT", "boolean": "BOOLEAN", "date": "DATETIME(6)"}
        | {"instant": "TIMESTAMP(6)"},
    ),
    carrier=Carrier(
        from_json=_from_json,
        batch_bytes=6_000_000,  # twice this, in hex, fits MariaDB's default packet
        casts={
            "integer": "CAST({} AS SIGNED)",
            "boolean": "CAST({} AS SIGNED)",
            "timestamp": "CAST({} AS DATETIME(6))",
            "instant": "FROM_UNIXTIME(CAST({} AS SIGNED))",  # as a TIMESTAMP column shows
        },
        adapt=_adapt,
    ),
    counting=Counting(
        conversions={
            "bit(1)": Conversion("boolean", "({} + 0)"),
            # UNIX_TIMESTAMP gives a column's stored instant, and 0 for the zero timestamp.
            "timestamp": Conversion(
                "date",
                "(DATE '1970-01-01' + INTERVAL (NULLIF(UNIX_TIMESTAMP({}), 0) DIV 86400) DAY)",
                is_instant=True,
            ),
        },
        day_number="(TO_DAYS({}) - 365)",
        fence="LIMIT 18446744073709551615",
        fence_copies=True,
        row_hash=lambda cells: "LEFT(SHA2(CONCAT_WS(',', {}), 224), 16)".format(
            ", ".join(f"QUOTE({cell})" for cell in cells)
        ),
    ),
)


class Driver(Database):
    modules = ("pymysql",)
    begin = "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"

    @staticmethod
    def connect(url: Url) -> Any:
        from inspect import signature

        if len(url.hosts) > 1:
            raise ValueError("its URL takes one host.")
        connect = installed("pymysql", "PyMySQL[rsa]").connect
        known = ["ssl_mode", *signature(connect).parameters]
        options: dict[str, Any] = {
            "password": os.environ.get("MYSQL_PWD", ""),
            **url.address("database"),
            "init_command": "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ",
        }
        for given, value in url.settings.items():
            key = "ssl_mode" if given.lower() == "sslmode" else given.replace("-", "_")
            refuse_unknown([key if key in known else given], known)
            options[key] = _value(key, value)
        return connect(**_with_tls(options))

    @staticmethod
    def complaint(error: Exception) -> str:
        return str(error.args[-1] if error.args and not isinstance(error, OSError) else error)

    def cursor(self) -> Any:
        return self.connection.cursor(import_module("pymysql.cursors").Cursor)

    def product(self) -> str:
        [[version]] = self.rows("SELECT version()")
        return f"{'MariaDB' if 'MariaDB' in version else 'MySQL'} {version.partition('-')[0]}"

    def column_types(self, table: str, names: Sequence[str]) -> dict[str, str]:
        types = super().column_types(table, names)
        with self.asking():
            columns = ", ".join(map(DIALECT.identifier, names))
            described = self.execute(f"SELECT {columns} FROM {table} WHERE 1 = 0").description
        for name, (_, code, _, size, *_) in zip(names, described, strict=True):
            kind = _TYPES.get(code, "other").format(size)
            is_bytes = (kind, types[name]) == ("text", "binary")
            types[name] = "bit(1)" if (kind, size) == ("bit", 1) else "binary" if is_bytes else kind
        return types


def _value(key: str, text: str) -> object:
    if key.endswith("timeout") or key in ("port", "max_allowed_packet"):
        return int(text)
    return text if "pass" in key else {"true": True, "false": False}.get(text.lower(), text)


def _with_tls(options: dict[str, Any]) -> dict[str, Any]:
    """MySQL's own `ssl-mode`, in PyMySQL's terms. As there, to name a CA is to check against it."""
    import ssl

    if "ssl_mode" not in options:
        return {"ssl_verify_cert": "ssl_ca" in options, **options}
    mode = str(options["ssl_mode"]).upper()
    refuse_unknown([mode], _SSL_MODES, "TLS mode")
    others = {key: value for key, value in options.items() if not key.startswith("ssl")}
    if mode in ("DISABLED", "PREFERRED"):
        return {**others, "ssl_disabled": mode == "DISABLED"}
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = mode == "VERIFY_IDENTITY"
    if "ssl_ca" in options:
        context.load_verify_locations(options["ssl_ca"])
    elif mode == "REQUIRED":
        context.verify_mode = ssl.CERT_NONE
    else:
        context.load_default_certs()
    if "ssl_cert" in options:
        key, password = options.get("ssl_key"), options.get("ssl_key_password")
        context.load_cert_chain(options["ssl_cert"], key, password)
    return {**others, "ssl": context}
