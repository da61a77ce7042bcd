"""`explain` and `rule`."""

from dataclasses import asdict
from pathlib import Path

import click

from ..api.query.explain import explain_query
from ..api.query.rules import WeighedRule, rules
from ..engine.figures import picture_format
from ..model.text import counted, for_terminal
from .options import open_store, query_argument
from .output import format_option, print_json, print_rows
from .terminal import note

_PAIRS_IN_TABLE = 40


@click.command()
@query_argument
@click.argument("which", metavar="[RANK or BLOCK]", required=False)
@click.option(
    "--vertex", metavar="ID", help="The vertex to explain, when QUERY ranked vertices, members or pairs."
)
@click.option(
    "--picture",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Draw the two side by side in this .png or .svg file.",
)
@click.option("--p-value", is_flag=True, help="Add Method 1's p-value. Needs the graspologic extra.")
@format_option
def explain(
    query: str, which: str | None, vertex: str | None, picture: Path | None, p_value: bool, output_format: str
) -> None:
    """Say why a nomination of QUERY matches: the evidence, and which vertices correspond.

    It takes the first nomination, or the one at RANK, or that BLOCK. CSV holds the pairs of vertices.
    """
    if which is not None and vertex is not None:
        raise click.UsageError("Give a rank or --vertex, not both.")
    if picture is not None:
        picture_format(picture)
    choice = vertex or which or 1
    if which is not None and which.isdecimal() and len(which) < 10:
        choice = int(which)
    explanation = explain_query(open_store(), query, choice, p_value=p_value)
    if picture is not None:
        explanation.save_picture(picture)
        note(f"Wrote {picture}.")
    found = explanation.as_dict()
    columns = ["example", "candidate", "agreement", "confidence"]
    if output_format == "json":
        print_json(found)
    elif output_format == "csv":
        note("\n".join(found["sentences"]))
        print_rows(found["pairs"], columns, "csv")
    else:
        click.echo("\n".join(map(for_terminal, found["sentences"])))
        if found["evidence"]:
            click.echo()
            print_rows(found["evidence"], ["kind", "delta", "typical", "rank", "share"], "table")
        if explanation.rule is not None:
            return
        click.echo()
        shown = columns if explanation.pairing.confidence is not None else columns[:-1]
        print_rows(found["pairs"][:_PAIRS_IN_TABLE], shown, "table")
        if len(found["pairs"]) > _PAIRS_IN_TABLE:
            note(f"Those are the surest pairs. --format csv lists all {len(found['pairs']):,}.")


@click.command()
@query_argument
@click.argument("number", type=click.IntRange(1), required=False)
@format_option
def rule(query: str, number: int | None, output_format: str) -> None:
    """List the rules that the example of QUERY could be an instance of, likeliest first.

    With a rule's NUMBER, print only its pattern, to edit it and give it to `nominate --pattern`.
    """
    found = rules(open_store(), query)
    if number is not None and number > len(found):
        raise click.UsageError(f"Query {query} has {counted(len(found), 'rule')}.")
    found = [each for each in found if number in (None, each.rule)]
    if output_format != "table" or number is None:
        columns = list(WeighedRule.__annotations__)
        shown = ["rule", "weight", "matches", "results", "words"]
        print_rows(list(map(asdict, found)), columns, output_format, table_columns=shown)
    if output_format == "table":
        if number is None:
            click.echo(f"\nThe pattern of rule {found[0].rule}:\n")
        click.echo("\n".join(map(for_terminal, found[0].pattern.split("\n"))))
