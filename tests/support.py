"""Paths and helpers that tests of every part share."""

import io
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
TENNIS = EXAMPLES / "tennis.csv"
UCI_TABLES = (
    *("adult", "breast-cancer", "car", "contact-lenses", "credit-a", "credit-g", "diabetes"),
    *("hypothyroid", "kr-vs-kp", "mushroom", "nursery", "segment", "soybean", "splice"),
    *("tic-tac-toe", "vote"),
)


@dataclass
class Run:
    status: int
    out: str
    err: str


def run(*arguments):
    """Run the id3gen command in this process."""
    from id3gen.cli import main

    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with redirect_stdout(out), redirect_stderr(err):
        status = main([str(argument) for argument in arguments])
    return Run(status, *(stream.buffer.getvalue().decode() for stream in (out, err)))
