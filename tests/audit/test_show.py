import re

import pytest

from id3gen.rules.file.loading import parse_rules
from id3gen.rules.values import Rule
from id3gen.show.decision_table import decision_table
from id3gen.show.diagrams import dot, mermaid
from id3gen.show.listing import RuleFilter, listing, markdown
from id3gen.show.structure import branches, tree_text
from id3gen.show.svg import svg
from id3gen.show.words import plain
from tests.audit.brute_force import deciding, every_row, rules
from tests.audit.test_diff import passing
from tests.random_rules import random_ruleset
from tests.support import run


def test_each_rule_is_one_line_of_if_and_then(tennis):
    lines = run("show", tennis).out.splitlines()
    assert "R4  IF Outlook = Sunny AND Humidity = High THEN Decision = No  (3 rows, 100%)" in lines
    assert len(lines) == 7


def test_the_tree_is_the_textbook_one(tennis):
    assert [line.split("  (")[0] for line in run("show", tennis, "--tree").out.splitlines()] == [
        "Outlook = Overcast -> Yes",
        "Outlook = Rain",
        "|   Wind = Strong -> No",
        "|   Wind = Weak -> Yes",
        "|   otherwise -> Yes",
        "Outlook = Sunny",
        "|   Humidity = High -> No",
        "|   Humidity = Normal -> Yes",
        "|   otherwise -> No",
        "otherwise -> Yes",
    ]


SELECTIONS = {
    "--min-support 3": ["R1", "R3", "R4"],
    "--min-confidence 90%": ["R1", "R2", "R3", "R4", "R5"],
    "--min-lift 2": ["R2", "R4"],
    "--sort support --top 2": ["R1", "R3"],
    "--sort lift --min-support 1": ["R4", "R2", "R1", "R3", "R5"],
    "--min-support 99": [],
}


@pytest.mark.parametrize(("options", "ids"), SELECTIONS.items())
def test_a_filtered_or_sorted_list_says_so(tennis, options, ids):
    text = run("show", tennis, *options.split()).out
    assert re.findall(r"^(\w+)  ", text, re.MULTILINE) == ids
    assert f"Showing {len(ids)} of 7 rules." in text
    assert ("not the deciding order" in text) == ("--sort" in options)


@pytest.mark.parametrize("options", ["--tree --sort lift", "--top 0", "--min-confidence 90"])
def test_options_that_make_no_sense_are_refused(tennis, options):
    assert run("show", tennis, *options.split()).status == 2


WORDS = {
    "home: [own, parents, rent]": "home is own, parents or rent",
    "home: {not: [own, rent]}": "home is not own or rent",
    "home: {not: own, or_missing: true}": "home is not own (or is missing)",
    "x: {above: 1, at_most: 5, or_missing: true}": "x is above 1 and at most 5 or missing",
    "day: {below: 2024-01-31}": "day is before 2024-01-31",
    "x: {missing: true}": "x is missing",
    "x: {missing: false}": "x is present",
}


@pytest.mark.parametrize(("written", "expected"), WORDS.items())
def test_conditions_in_plain_words(written, expected):
    assert plain(rules(f"{written} => a").rules[0].when[0]) == expected


def test_overlapping_rules_are_drawn_as_questions_in_turn():
    ruleset = rules("x: {at_most: 8} => a", "home: own, y: 1 => b")
    assert tree_text(ruleset).splitlines()[1].startswith("else if home = own AND y = 1 -> b")
    edges = re.findall(r'n(\d) -->\|"(.*)"\| n(\d)', mermaid(ruleset))
    assert edges == [
        ("0", "at most 8", "1"),
        ("0", "otherwise", "2"),
        ("2", "yes", "3"),
        ("2", "no", "4"),
    ]


@pytest.mark.parametrize("seed", range(30))
def test_following_the_picture_leads_to_the_deciding_rule(seed):
    ruleset = random_ruleset(seed, most_features=2)
    rows = every_row(ruleset)
    reached = [None] * len(rows)

    def follow(level, here):
        for branch in level:
            holds = passing(ruleset, branch.tests, rows)
            taken, here = [at for at in here if holds[at]], [at for at in here if not holds[at]]
            if not isinstance(branch.then, Rule):
                follow(branch.then, taken)
            for at in taken if isinstance(branch.then, Rule) else ():
                reached[at] = branch.then

    follow(branches(ruleset), range(len(rows)))
    assert reached == deciding(ruleset, rows)


def test_users_text_stays_text_in_every_format():
    ruleset = rules(r"""home: "<b>|*[x](y)\"]\\N\e[2J\n&lt;" => a""")
    assert r"\<b\>\|\*\[x\](y)" in markdown(ruleset)
    assert r"\"]\\N\\x1b[2J\\n&amp;lt;" in dot(ruleset)
    assert "#60;b#62;#124;#42;#91;x#93;(y)#34;#93;#92;N" in mermaid(ruleset)
    assert "#92;#110;#38;lt#59;" in mermaid(ruleset)
    for write in (listing, tree_text, markdown, dot, mermaid):
        assert all(line.isprintable() for line in write(ruleset).split("\n"))


def test_with_a_positive_label_every_form_gives_its_rate():
    ruleset = parse_rules(
        "format: 2\ntarget: {name: y, labels: [bad, good], positive: bad}\nfeatures: {}\n"
        "rules:\n  - {id: A, then: good, "
        "stats: {support: 100, lift: 1, counts: {bad: 16, good: 84}}}"
    )
    assert all("16% bad" in write(ruleset) for write in (listing, tree_text, mermaid, dot, svg))
    assert "lift 1.00 for good" in listing(ruleset, RuleFilter(sort="lift"))
    heading, _, row, *_ = markdown(ruleset).splitlines()
    assert heading.endswith("| Rate of bad |") and row.endswith("| 16% |")
    heading, row = decision_table(ruleset).splitlines()
    assert heading.endswith('"Rate of bad"') and row.endswith(",0.16")
