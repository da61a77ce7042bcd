"""`review`."""

from typing import Any

import click

from ..api.review import verdicts as api
from ..model.verdicts import RULES
from .options import open_store, query_argument
from .output import format_option, print_json, print_rows
from .terminal import note
from .verdict import reviewer_option

_QUESTION_COLUMNS = ("vertex", "block", "rank", "link", "worthwhile", "words")


@click.command()
@query_argument
@reviewer_option
@click.option(
    "--rule",
    type=click.Choice(RULES),
    help="How verdicts rank this query from now on. paper is Definition 2.8.  [default: bayes]",
)
@click.option(
    "--per-block", type=click.IntRange(1), help="With --rule paper: vertices to ask about per block."
)
@click.option("--round-size", type=click.IntRange(1), help="With --rule paper: answers in each round.")
@click.option(
    "--accuracy",
    type=click.FloatRange(0.5, 1, min_open=True),
    help="How often reviewers are right, if you know.  [default: estimated]",
)
@click.option("--next", "only_next", is_flag=True, help="Print the next question and exit.")
@click.option(
    "--use-confirmed", is_flag=True, help="Run a new query with what was confirmed as examples too."
)
@format_option
def review(
    query: str,
    reviewer: str | None,
    rule: str | None,
    only_next: bool,
    use_confirmed: bool,
    output_format: str,
    **settings: Any,
) -> None:
    """Judge one case or vertex at a time, and watch the ranking of QUERY move.

    Every answer is stored at once, so you can quit and come back. Keys: y yes, n no, s unsure, b the whole
    block, t a note, u undo, q quit. When input is a pipe, give one key or answer to a line.
    """
    if only_next and use_confirmed:
        raise click.UsageError("Give --next or --use-confirmed, not both.")
    store = open_store()
    settings = {name: value for name, value in settings.items() if value is not None}
    if rule or settings:
        api.set_rule(store, query, rule or ("bayes" if "accuracy" in settings else "paper"), **settings)
    if use_confirmed:
        from ..api.review.again import nominate_confirmed
        from .catalog import print_results

        print_results([nominate_confirmed(store, query)], output_format)
    elif only_next:
        question = api.review(store, query, reviewer=reviewer, wait=True).question
        if output_format == "json":
            print_json(question)
        else:
            print_rows([vars(question)] if question else [], _QUESTION_COLUMNS, output_format)
        if question is None:
            note("Nothing is left to ask.")
    else:
        from .review_session import Sitting

        Sitting(store, query, api.reviewer_name(reviewer)).run(output_format)
