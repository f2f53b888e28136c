"""From a URL or a caller's connection to a Database. No message from here holds a password."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from importlib import import_module
from itertools import dropwhile
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from id3gen.errors import InputError
from id3gen.files import unreadable
from id3gen.sql.database import Database, reason
from id3gen.sql.dialects import DUCKDB, MYSQL, POSTGRES, SPARK, SQLITE, Dialect, dialect_named

_CONNECT_SECONDS = 10
_URL_FORMS = (
    "Write it as sqlite:///file.db, duckdb:///file.duckdb, postgresql://user@host/db, "
    "mysql://user@host/db or spark://local, with signs in a password percent-encoded."
)
_DRIVERS = {
    "sqlite3": SQLITE,
    "duckdb": DUCKDB,
    "_duckdb": DUCKDB,
    "psycopg": POSTGRES,
    "pymysql": MYSQL,
    "pyspark": SPARK,
}


@contextmanager
def open_database(db: object) -> Iterator[Database]:
    """From a URL, read-only and in one snapshot; or a caller's connection, which stays as it is."""
    if isinstance(db, Database):
        yield db
    elif isinstance(db, str):
        database = _connect(db)
        try:
            yield database
        finally:
            if database.dialect is not SPARK:  # a session belongs to the whole process
                with suppress(Exception):
                    database.connection.close()
    else:
        yield Database(dialect_of(db), db)


@contextmanager
def embedded(dialect: Dialect) -> Iterator[Database]:
    """An empty SQLite or DuckDB database in memory."""
    connection = (
        _duckdb_connect(":memory:")
        if dialect is DUCKDB
        else import_module("sqlite3").connect(":memory:")
    )
    with closing(connection):
        yield Database(dialect, connection)


def dialect_of(db: object) -> Dialect:
    """The dialect of a URL or a connection."""
    if isinstance(db, Database):
        return db.dialect
    if isinstance(db, str):
        scheme = _split(db).scheme.partition("+")[0]
        return SPARK if scheme == "sc" else dialect_named(scheme)
    for kind in type(db).__mro__:
        if (driver := kind.__module__.partition(".")[0]) in _DRIVERS:
            return _DRIVERS[driver]
    raise InputError(
        f"db must be a URL, a sqlite3, duckdb, psycopg or PyMySQL connection, or a SparkSession; "
        f"not a {type(db).__name__}."
    )


def default_dialect(db: object) -> Dialect:
    return SQLITE if db is None else dialect_of(db)


def database_file(db: object) -> str | None:
    """The file behind a SQLite or DuckDB URL."""
    if not isinstance(db, str) or dialect_of(db) not in (SQLITE, DUCKDB):
        return None
    path = unquote(db.partition("://")[2].removeprefix("/"))
    return None if path in ("", ":memory:") else path


def _split(url: str) -> SplitResult:
    """The URL is never quoted back: if it is malformed, any part of it may be the password."""
    with suppress(ValueError):
        if re.match(r"(sqlite|duckdb)[\w+]*://", url, re.IGNORECASE):
            return urlsplit(url.partition("://")[0] + "://")
        parts = urlsplit(url)
        _ = parts.port
        stray_at = "@" in parts.path + parts.fragment or (
            "@" in parts.query and ":" in parts.netloc and "@" not in parts.netloc
        )
        if re.match(r"[\w+]+://", url) and not stray_at:
            return parts
    raise InputError(f"the database URL cannot be read. {_URL_FORMS}")


def _connect(url: str) -> Database:
    parts, dialect = _split(url), dialect_of(url)
    settings = dict(parse_qsl(parts.query))
    secrets = [unquote(parts.password or "")]
    # After a password with a stray &, what looks like another setting is more of the password.
    after_password = dropwhile(lambda pair: not re.search("pass|token", pair[0]), settings.items())
    secrets += [text for pair in after_password for text in pair if text != "password"]
    secrets = [secret for secret in secrets if secret]
    connect, begin = _OPENERS[dialect.name]
    try:
        database = Database(dialect, connect(url, parts, settings), begin, secrets)
        if begin is not None:
            database.execute(begin)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"cannot connect to {dialect.title}: {reason(error, secrets)}") from None
    return database


def _driver(module: str, package: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f'this database needs a driver. Install it: pip install "{package}"'
        ) from None


def _existing(url: str) -> Path | None:
    path = database_file(url)
    try:
        return None if path is None else Path(path).resolve(strict=True)
    except OSError as error:
        raise unreadable(path or "", error) from None


def _sqlite(url: str, parts: SplitResult, settings: dict[str, str]) -> Any:
    path = _existing(url)
    place = ":memory:" if path is None else f"{path.as_uri()}?mode=ro"
    return import_module("sqlite3").connect(place, uri=True, isolation_level=None)


def _duckdb_connect(place: str) -> Any:
    from id3gen.tables.embedded import connect

    return connect(place)


def _duckdb(url: str, parts: SplitResult, settings: dict[str, str]) -> Any:
    return _duckdb_connect(str(_existing(url) or ":memory:"))


def _address(parts: SplitResult, database_key: str) -> dict[str, Any]:
    """As keywords, since a driver that parses the URL itself quotes what it cannot parse."""
    texts = {"host": parts.hostname, "user": parts.username, "password": parts.password}
    texts[database_key] = parts.path[1:]
    given = {key: unquote(text) for key, text in texts.items() if text}
    return {**given, "port": parts.port, "connect_timeout": _CONNECT_SECONDS}


def _postgres(url: str, parts: SplitResult, settings: dict[str, str]) -> Any:
    options = {**_address(parts, "dbname"), **settings, "client_encoding": "utf8"}
    return _driver("psycopg", "psycopg[binary]").connect(**options, autocommit=True)


def _mysql(url: str, parts: SplitResult, settings: dict[str, str]) -> Any:
    flags = {"true": True, "false": False}
    options: dict[str, Any] = {
        "password": os.environ.get("MYSQL_PWD", ""),
        **_address(parts, "database"),
        "init_command": "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ",
    }
    for key, value in settings.items():
        options[key] = int(value) if key.endswith("timeout") else flags.get(value, value)
    return _driver("pymysql", "PyMySQL[rsa]").connect(**options)


def _spark(url: str, parts: SplitResult, settings: dict[str, str]) -> Any:
    builder = _driver("pyspark.sql", "pyspark").SparkSession.builder
    if parts.scheme == "sc":
        return builder.remote(url).getOrCreate()
    if parts.netloc == "local":
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        settings = {"spark.driver.host": "127.0.0.1", "spark.ui.enabled": "false", **settings}
    builder = builder.master("local[*]" if parts.netloc == "local" else f"spark://{parts.netloc}")
    quiet = {"spark.log.level": "OFF", "spark.ui.showConsoleProgress": "false"}
    session = builder.config(map=quiet | settings).getOrCreate()
    import_module("logging").getLogger("SQLQueryContextLogger").disabled = True
    return session


_OPENERS: dict[str, tuple[Callable[[str, SplitResult, dict[str, str]], Any], str | None]] = {
    "sqlite": (_sqlite, "BEGIN"),
    "duckdb": (_duckdb, None),  # a file that is open for reading cannot be written
    "postgres": (_postgres, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL jit = off"),
    "mysql": (_mysql, "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY"),
    "spark": (_spark, None),
}
