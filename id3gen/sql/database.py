"""Read-only connections to SQL engines. No message from here holds a password."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from id3gen.errors import InputError, quoted, suggest
from id3gen.files import unreadable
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
_VERSIONS = {"sqlite": "sqlite_version()", "postgres": "current_setting('server_version')"}


class QueryError(InputError):
    """The engine refused a query, or went away."""


@dataclass
class Database:
    dialect: Dialect
    connection: Any
    begin: str | None = None  # starts a read-only snapshot, on connections that we opened
    secrets: Sequence[str] = field(default=(), repr=False)

    def query(self, sql: str) -> tuple[list[str], list[Sequence[Any]]]:
        """The result's column names and rows."""
        try:
            if self.dialect is SPARK:
                frame = self.connection.sql(sql)
                return frame.columns, frame.collect()
            cursor = self._execute(sql)
            return [column[0] for column in cursor.description], list(cursor.fetchall())
        except Exception as error:  # the drivers' errors share no base class
            if isinstance(error.__cause__ or error.__context__, KeyboardInterrupt):
                raise KeyboardInterrupt from None
            with suppress(Exception):
                self._restart()
            raise QueryError(f"{self.dialect.title}: {_reason(error, self.secrets)}") from None

    def rows(self, sql: str) -> list[Sequence[Any]]:
        return self.query(sql)[1]

    def _execute(self, sql: str) -> Any:
        # A DuckDB cursor is a second connection, which sees neither temporary tables nor snapshot.
        cursor = self.connection if self.dialect is DUCKDB else self.connection.cursor()
        if self.dialect is POSTGRES:
            cursor.row_factory = import_module("psycopg.rows").tuple_row
        elif self.dialect is MYSQL:
            cursor = self.connection.cursor(import_module("pymysql.cursors").Cursor)
        elif self.dialect is SQLITE:
            cursor.row_factory = None
        cursor.execute(sql)
        return cursor

    def _restart(self) -> None:
        """On PostgreSQL, an error ends the transaction."""
        if self.dialect is POSTGRES and self.begin is not None:
            self._execute("ROLLBACK")
            self._execute(self.begin)

    def columns(self, relation: str) -> list[str]:
        """The column names of a quoted table, or of a subquery in brackets."""
        return self.query(f"SELECT * FROM {relation} AS source WHERE 1 = 0")[0]

    def require_columns(self, relation: str, names: Sequence[str]) -> list[str]:
        """The relation's columns, after checking that the engine will find `names` among them."""
        columns = self.columns(relation)
        normal = str if self.dialect is POSTGRES else str.lower
        present = set(map(normal, columns))
        for name in (name for name in names if normal(name) not in present):
            raise InputError(
                f"{relation} has no column {quoted(name)}. {suggest(name, columns, 'columns')}"
            )
        return columns

    def product(self) -> str:
        """Such as "SQLite 3.40.1"."""
        [[version]] = self.rows(f"SELECT {_VERSIONS.get(self.dialect.name, 'version()')}")
        title = "MariaDB" if "MariaDB" in version else self.dialect.title
        return f"{title} {re.split('[ -]', version.removeprefix('v'))[0]}"


def _reason(error: Exception, secrets: Sequence[str]) -> str:
    text = (
        str(error.args[-1])
        if type(error).__module__.startswith("pymysql") and error.args
        else str(error)
    )
    for secret in secrets:
        text = text.replace(secret, "***")
    return (text.strip().splitlines() or ["the connection was lost"])[0][:400]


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
    written = [
        parts.password,
        *(value for key, value in settings.items() if re.search("pass|token", key)),
    ]
    secrets = [form for secret in written if secret for form in (secret, unquote(secret))]
    connect, begin = _OPENERS[dialect.name]
    try:
        database = Database(dialect, connect(url, parts, settings), begin, secrets)
        if begin is not None:
            database._execute(begin)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"cannot connect to {dialect.title}: {_reason(error, secrets)}") from None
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
    offline = {"autoinstall_known_extensions": False}
    connection = import_module("duckdb").connect(
        place, read_only=place != ":memory:", config=offline
    )
    connection.execute("SET enable_progress_bar = false")
    return connection


def _duckdb(url: str, parts: SplitResult, settings: dict[str, str]) -> Any:
    return _duckdb_connect(str(_existing(url) or ":memory:"))


def _postgres(url: str, parts: SplitResult, settings: dict[str, str]) -> Any:
    psycopg = _driver("psycopg", "psycopg[binary]")
    timeout = settings.get("connect_timeout", _CONNECT_SECONDS)
    user, at, host = parts.netloc.rpartition("@")  # libpq would end the password at its first @
    plain_url = (
        f"postgresql://{user.replace('@', '%40')}{at}{host}{parts.path}?{parts.query}".rstrip("?")
    )
    return psycopg.connect(
        plain_url, autocommit=True, connect_timeout=timeout, client_encoding="utf8"
    )


def _mysql(url: str, parts: SplitResult, settings: dict[str, str]) -> Any:
    flags = {"true": True, "false": False}
    options: dict[str, Any] = {
        "host": parts.hostname,
        "port": parts.port,
        "user": unquote(parts.username or "") or None,
        "password": unquote(parts.password or "") or os.environ.get("MYSQL_PWD", ""),
        "database": unquote(parts.path[1:]) or None,
        "connect_timeout": _CONNECT_SECONDS,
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
