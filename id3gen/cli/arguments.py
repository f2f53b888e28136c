"""Pieces that the commands' parsers are built from."""

import argparse
from collections.abc import Callable
from typing import TypeAlias

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def add_command(
    commands: Commands, name: str, run: Callable[[argparse.Namespace], int], examples: list[str]
) -> argparse.ArgumentParser:
    """Add a command whose help is the docstring of `run`, which returns the exit status."""
    summary, _, details = (run.__doc__ or "").partition("\n")
    parser = commands.add_parser(
        name,
        help=summary,
        description="\n".join([summary, *(line.strip() for line in details.splitlines())]),
        epilog="\n  ".join(["examples:", *examples]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.set_defaults(run=run)
    return parser


def add_force_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--force", action="store_true", help="replace a file that was edited by hand"
    )


def add_check_option(parser: argparse.ArgumentParser) -> None:
    help_text = "write the code without running it first"
    parser.add_argument("--no-verify", dest="verify", action="store_false", help=help_text)
