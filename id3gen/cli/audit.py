"""The `audit`, `diff` and `explain` commands."""

import argparse
from typing import TYPE_CHECKING, Any

from id3gen.cli.arguments import Commands, add_command
from id3gen.cli.reading import (
    add_database_options,
    add_read_options,
    add_where_option,
    read_options,
)
from id3gen.cli.show import share
from id3gen.cli.terminal import note, say
from id3gen.common.errors import InputError, counted, quoted, suggest

if TYPE_CHECKING:
    from id3gen.audit.diff.result import Diff
    from id3gen.audit.explain import Explanation
    from id3gen.audit.review import Audit
    from id3gen.rules.values import RuleSet


def register(commands: Commands) -> None:
    examples = [
        "id3gen audit rules.yaml",
        "id3gen audit rules.yaml june.csv --min-accuracy 90% --html review.html",
        "id3gen audit rules.yaml june.csv --update",
        'id3gen audit rules.yaml --db postgresql://me@host/bank --table loans --where "year=2026"',
    ]
    parser = add_command(commands, "audit", audit, examples)
    add = parser.add_argument
    add("rules", metavar="RULES", help="the rule file")
    add("data", metavar="DATA", nargs="?", help="a table, with or without labels")
    add("--min-accuracy", type=share, metavar="P", help="fail below this, such as 0.9 or 90%%")
    add("--min-auc", type=share, metavar="X", help="such as 0.75")
    add("--min-recall", type=share, metavar="P", help="of the positive label, else of every label")
    add("--min-precision", type=share, metavar="P", help="likewise")
    add("--strict", action="store_true", help="fail on warnings too")
    add("--overlaps", action="store_true", help="list rules that give up rows to earlier ones")
    add("--update", action="store_true", help="refresh each rule's stats from DATA, in place")
    add("--html", metavar="FILE", help="write a self-contained report")
    add("--force", action="store_true", help="replace an edited report, or weighted counts")
    _add_search_options(parser)

    examples = ["id3gen diff old.yaml new.yaml", "id3gen diff old.yaml new.yaml --data june.csv"]
    parser = add_command(commands, "diff", diff, examples)
    parser.add_argument("old", metavar="OLD", help="the rule file before the change")
    parser.add_argument("new", metavar="NEW", help="the rule file after it")
    parser.add_argument("--data", metavar="DATA", help="count this table's rows that change")
    _add_search_options(parser)

    examples = [
        "id3gen explain rules.yaml Outlook=Sunny Humidity=High",
        'id3gen explain rules.yaml "loan amt=5000" income=     (income is missing)',
    ]
    parser = add_command(commands, "explain", explain, examples)
    parser.add_argument("rules", metavar="RULES", help="the rule file")
    parser.add_argument("cells", metavar="NAME=VALUE", nargs="*", help="the row's cells")
    _add_output_options(parser)


def _add_output_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="do not shorten long lists")
    parser.add_argument("--json", action="store_true", help="print the whole result as JSON")


def _add_search_options(parser: argparse.ArgumentParser) -> None:
    _add_output_options(parser)
    help_text = 'search N times as long before saying "undecided"'
    parser.add_argument("--effort", type=float, default=1, metavar="N", help=help_text)
    add_where_option(parser.add_argument)
    add_read_options(parser)
    add_database_options(parser)


def audit(options: argparse.Namespace) -> int:
    """Check a rule file, alone or against a table.

    Finds rules that can never fire, mistyped values and labels that their counts contradict.
    With a table, it measures each rule beside its training figures. Exits 1 on an error.
    """
    from pathlib import Path

    from id3gen.audit import review
    from id3gen.common import files
    from id3gen.rules.file.loading import load_rules

    inputs: tuple[object, ...] = options.rules, options.data
    if options.db:
        from id3gen.sql.connecting import database_file

        inputs += (database_file(options.db),)
    if options.html and options.update:
        raise InputError("a report would not match the file after --update. Update, then --html.")
    if options.html:
        files.check_outputs([Path(options.html)], force=options.force, inputs=inputs)
    result = review.audit(
        load_rules(options.rules),
        options.data,
        overlaps=options.overlaps,
        strict=options.strict,
        effort=options.effort,
        **{f"min_{name}": getattr(options, f"min_{name}") for name in review.REQUIREMENTS},
        **_rows(options),
    )
    outcome = [_update(result, options)] if options.update else []
    if options.html:
        page = files.seal(result.to_html(), "<!-- ", " -->")
        files.write_sealed({Path(options.html): page}, force=options.force, inputs=inputs)
        outcome.append(f"Wrote {options.html}.")
    note(*(result.data.notes if result.data else ()))
    _print(result, options)
    note(*outcome)
    return 0 if result.passed else 1


def _update(result: "Audit", options: argparse.Namespace) -> str:
    from id3gen.audit.data.update import update_stats
    from id3gen.audit.review import require_labels

    measures = require_labels(result.ruleset, result.data, "--update")
    if not result.passed:
        return f"{options.rules} was not updated, because the audit failed."
    if not (changed := update_stats(options.rules, result.ruleset, measures, force=options.force)):
        return f"The stats in {options.rules} already match {measures.source}."
    return (
        f"Updated the stats of {counted(changed, 'rule')} in {options.rules}. "
        "The figures above are from before that. Confidences come from the stats, so compile the "
        "predictors again."
    )


def diff(options: argparse.Namespace) -> int:
    """Compare two rule files by meaning.

    Either both give every possible row the same label (exit 0), or it lists the kinds of row
    that change, each with an example (exit 1).
    """
    from id3gen.audit.diff.result import diff as compare
    from id3gen.rules.file.loading import load_rules

    old, new = load_rules(options.old), load_rules(options.new)
    result = compare(old, new, options.data, effort=options.effort, **_rows(options))
    note(*(result.data.notes if result.data else ()))
    _print(result, options)
    return 0 if result.same else 1


def explain(options: argparse.Namespace) -> int:
    """Say why one row gets its answer.

    Gives the deciding rule, its evidence, and why each earlier rule does not apply.
    """
    from id3gen.audit.explain import explain as explain_row
    from id3gen.rules.file.loading import load_rules

    ruleset = load_rules(options.rules)
    _print(explain_row(ruleset, _row(options.cells, ruleset)), options)
    return 0


def _row(cells: list[str], ruleset: "RuleSet") -> dict[str, str]:
    from id3gen.rules.spelling import identity

    names = {identity(name): name for name in (ruleset.target.name, *ruleset.feature)}
    row: dict[str, str] = {}
    for cell in cells:
        # A name may hold "=" itself, so each one is tried as the divider.
        splits = [(cell[:at], cell[at + 1 :]) for at, sign in enumerate(cell) if sign == "="]
        if not splits:
            raise InputError(
                f"{quoted(cell)} is not NAME=VALUE. If a name or a value holds a space, "
                'put the pair in quotes: "loan amt=5000".'
            )
        written, value = next((s for s in splits[::-1] if identity(s[0]) in names), splits[0])
        if (name := names.get(identity(written))) is None:
            remedy = suggest(written, ruleset.feature, "features")
            raise InputError(f"{quoted(written)} is not a feature of the rules. {remedy}")
        if name in row:
            raise InputError(f"{quoted(name)} is given twice. Keep one.")
        row[name] = value
    return row


def _rows(options: argparse.Namespace) -> dict[str, Any]:
    return read_options(options) | {
        name: getattr(options, name) for name in ("where", "db", "table")
    }


def _print(result: "Audit | Diff | Explanation", options: argparse.Namespace) -> None:
    import json

    as_json = options.json
    say(json.dumps(result.to_dict(), indent=2) if as_json else result.text(everything=options.all))
