"""`verdict` and `verdicts`."""

from pathlib import Path

import click

from ..api.review import verdicts as api
from ..model.text import counted
from ..model.verdicts import ANSWERS, VERDICT_COLUMNS, Review
from .options import open_store, query_argument
from .output import format_option, print_json, print_rows
from .terminal import note as tell

reviewer_option = click.option(
    "--reviewer", metavar="NAME", envvar="SUBNOM_REVIEWER", help="Who is answering.  [default: your login]"
)


@click.command()
@query_argument
@click.argument("vertex", required=False)
@click.argument("answer", required=False, type=click.Choice(ANSWERS, case_sensitive=False))
@reviewer_option
@click.option("--note", metavar="TEXT", default="", help="Kept with the verdict.")
@click.option("--block", is_flag=True, help="VERTEX is the name of a block, judged as a whole.")
@click.option(
    "--partner", metavar="ID", help="In an alignment, the partner to judge.  [default: the present one]"
)
@click.option(
    "--id", "own_id", metavar="ID", help="Your own id for it. A repeat with this id changes nothing."
)
@click.option("--undo", is_flag=True, help="Take back your last answer, or the one whose id is given.")
@click.option(
    "--from",
    "table",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="Import a table with the columns answer, and vertex or block.",
)
@format_option
def verdict(
    query: str,
    vertex: str | None,
    answer: str | None,
    reviewer: str | None,
    note: str,
    block: bool,
    partner: str | None,
    own_id: str | None,
    undo: bool,
    table: Path | None,
    output_format: str,
) -> None:
    """Say whether VERTEX is part of what QUERY looks for, and rank again.

    In place of a vertex, give the address of a nominated block to judge all of it.

    \b
    subnom verdict QUERY 417 yes --note "same tract"
    subnom verdict QUERY bnu:right/cuneus_cortex no
    subnom verdict QUERY --undo [ID]
    subnom verdict QUERY --from answers.csv
    """
    if table is not None:
        if vertex is not None or undo or note or block or own_id:
            raise click.UsageError("--from goes only with --reviewer.")
        from ..api.review.tables import import_verdicts

        added = import_verdicts(open_store(), query, table, reviewer=reviewer)
        tell(f"Imported {counted(added, 'new verdict')}.")
        if output_format != "table":
            print_rows([{"query": query, "imported": added}], ["query", "imported"], output_format)
        return
    if undo:
        if answer is not None or block:
            raise click.UsageError("--undo takes no answer, only the id of a verdict or nothing.")
        review = api.undo(
            open_store(), query, reviewer=reviewer, verdict_id=vertex, note=note, id=own_id, wait=True
        )
    elif vertex is None or answer is None:
        raise click.UsageError("Give a vertex and yes, no or unsure; or --undo; or --from FILE.")
    else:
        review = api.verdict(
            open_store(),
            query,
            vertex,
            answer,
            reviewer=reviewer,
            note=note,
            block=block,
            partner=partner,
            id=own_id,
            wait=True,
        )
    print_review(review, output_format)
    for sentence in review.learned:
        tell(sentence)
    if review.question is None or not review.question.worthwhile:
        tell("More questions are unlikely to help.")
    else:
        tell(f"The next to judge is {review.question.target}: {review.question.words}")


@click.command()
@query_argument
@click.option("--current", is_flag=True, help="Leave out undos, and answers that were undone or replaced.")
@click.option("--reviewers", is_flag=True, help="List each reviewer's answers and estimated error rates.")
@format_option
def verdicts(query: str, current: bool, reviewers: bool, output_format: str) -> None:
    """List the verdicts on QUERY, oldest first."""
    if reviewers:
        rows = [vars(each) for each in api.reviewers(open_store(), query)]
        print_rows(rows, ["reviewer", "yes", "no", "unsure", "theta", "gamma"], output_format)
    else:
        rows = [vars(each) for each in api.verdicts(open_store(), query, current=current)]
        if output_format == "table":
            rows = [row | {"time": row["time"][:19]} for row in rows]
        used = [name for name in ("partner", "gone", "asked") if any(row[name] for row in rows)]
        shown = [*VERDICT_COLUMNS[: VERDICT_COLUMNS.index("undoes")], *used]
        print_rows(rows, VERDICT_COLUMNS, output_format, table_columns=shown)


def print_review(review: Review, output_format: str) -> None:
    """All of it as JSON, or else the top of the ranking."""
    if output_format == "json":
        print_json(review)
        return
    name, value = review.headings
    rows = [
        vars(place) | {name: place.name, value: place.value, "said": list(map(": ".join, place.said))}
        for place in review.top
    ]
    paired = any(place.partner for place in review.top)
    disputed = any(place.whole and place.yes and place.no for place in review.top)
    columns = ["rank", "first_rank", name, *["partner"] * paired, value, "answer"]
    print_rows(rows, columns, output_format, table_columns=[*columns, *["said"] * disputed])
