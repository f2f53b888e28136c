"""The `show` and `schema` commands."""

import argparse

from id3gen.cli.arguments import Commands, add_command
from id3gen.cli.terminal import note, say
from id3gen.common.errors import InputError


def register(commands: Commands) -> None:
    examples = [
        "id3gen show rules.yaml",
        "id3gen show rules.yaml --tree",
        "id3gen show rules.yaml --sort lift --min-support 50 --top 10",
        "id3gen show rules.yaml --format svg --no-fallbacks > tree.svg",
        "id3gen show rules.yaml --format csv > decision-table.csv",
    ]
    parser = add_command(commands, "show", show, examples)
    parser.add_argument("rules", metavar="RULES", help="the rule file")
    add = parser.add_mutually_exclusive_group().add_argument
    help_text = "a list (text, markdown, csv) or the decision structure (tree, svg, mermaid, dot)"
    add(
        "--format",
        choices=("text", "markdown", "csv", "tree", "svg", "mermaid", "dot"),
        help=help_text,
    )
    add("--tree", dest="format", action="store_const", const="tree", help="same as --format tree")
    help_text = "leave out the rules for values that training never saw there"
    parser.add_argument("--no-fallbacks", dest="fallbacks", action="store_false", help=help_text)
    lists = parser.add_argument_group("choosing the rules of a list")
    lists.add_argument("--min-support", type=int, metavar="N", help="decide at least N rows")
    lists.add_argument("--min-confidence", type=share, metavar="P", help="such as 0.9 or 90%%")
    lists.add_argument("--min-lift", type=float, metavar="X", help="such as 2")
    lists.add_argument("--sort", choices=("support", "confidence", "lift"), help="highest first")
    lists.add_argument("--top", type=int, metavar="N", help="only the first N")

    add_command(commands, "schema", schema, ["id3gen schema > rules.schema.json"])


def share(text: str) -> float:
    """An argument such as 0.9 or 90%."""
    number = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    if not 0 <= number <= 1:
        example = f"{text}%" if 1 < number <= 100 and "%" not in text else "0.9 or 90%"
        raise argparse.ArgumentTypeError(f"{text} is not from 0 to 1. Write it as {example}.")
    return number


def show(options: argparse.Namespace) -> int:
    """Print the rules as IF-THEN text, a table, a tree or a picture."""
    from dataclasses import replace

    from id3gen.rules.file.loading import load_rules
    from id3gen.show import diagrams, listing, structure, svg

    chosen = listing.RuleFilter(
        options.min_support, options.min_confidence, options.min_lift, options.sort, options.top
    )
    pictures = {
        "tree": structure.tree_text,
        "mermaid": diagrams.mermaid,
        "dot": diagrams.dot,
        "svg": svg.svg,
    }
    if options.top is not None and options.top < 1:
        raise InputError("--top must be 1 or more.")
    if options.format in pictures and chosen != listing.EVERY_RULE:
        raise InputError(
            "the decision structure always holds every rule, in order. "
            "To filter or sort, use --format text, markdown or csv."
        )
    ruleset = load_rules(options.rules)
    chosen = replace(chosen, fallbacks=options.fallbacks)
    if options.format in pictures:
        say(pictures[options.format](ruleset, options.fallbacks))
    elif options.format == "csv":
        from id3gen.show.decision_table import decision_table

        say(decision_table(ruleset, chosen))
        note(*chosen.caution(len(chosen.positions(ruleset)), len(ruleset.rules))[1:])
    else:
        write = listing.markdown if options.format == "markdown" else listing.listing
        say(write(ruleset, chosen))
    return 0


def schema(options: argparse.Namespace) -> int:
    """Print the JSON Schema of the rule file, for editors."""
    from importlib.resources import files

    say((files("id3gen.rules.file") / "rules.schema.json").read_text(encoding="utf-8").rstrip())
    return 0
