"""The id3gen command. Results go to stdout; notes and progress go to stderr.

Each module in COMMANDS has `register(commands)`, which adds its commands. They import the rest
of id3gen only inside the function that runs, so that `--help` answers at once.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from id3gen.cli.terminal import note, showing_progress
from id3gen.common.errors import InputError, VerificationError, without_passwords

COMMANDS = ("train", "gains", "show", "compile", "predict", "audit")

_EXAMPLES = """examples:
  id3gen build loans.csv -t status -o out    rules.yaml, predictor.py and predictor.sql
  id3gen show out/rules.yaml                 read the rules
  id3gen predict out/rules.yaml new.csv      score a table
  id3gen COMMAND --help                      a command's options and examples

exit status: 0 done, 1 a check found something, 2 bad input or usage"""


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"id3gen {version('id3gen')}")
        parser.exit()


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(without_passwords(message))


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="id3gen",
        description="Learn decision rules from a table, and compile them to verified Python, SQL, "
        "JavaScript or Java.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name in COMMANDS:
        import_module(f"id3gen.cli.{name}").register(commands)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    if isinstance(sys.stdout, io.TextIOWrapper):  # results are UTF-8, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        options = parser.parse_args(arguments)
        if "run" not in options:
            parser.print_help(sys.stderr)
            return 2
        with showing_progress():
            status: int = options.run(options)
        sys.stdout.flush()
        return status
    except SystemExit as stop:
        return int(stop.code or 0)
    except VerificationError as error:
        note(str(error))
        return 1
    except KeyboardInterrupt:
        note("Interrupted.")
        return 130
    except BrokenPipeError:
        # Python flushes stdout again on exit, and would complain of the closed pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        note(f"error: {error}")
        return 2
    except MemoryError:
        note("error: out of memory. A table this large can be counted in place, with --db.")
        return 2
