"""From one case to the others of its kind."""

import numpy as np

import subnom_db

from . import rule_cases as cases
from .harness import Table

SEED = 100
FORMS = {
    "Edges": lambda examples, place: [examples[place]],
    "Vertices": lambda examples, place: [examples[place]],
    "Three cases": lambda examples, place: (examples * 2)[place : place + 3],
    "Exact copies": lambda examples, place: [examples[place]],
}


def run():
    yield kinds_table()
    yield routes_table()


def found(labelled, typology, form):
    examples, shares = labelled.examples(typology), []
    for place in range(len(examples)):
        chosen = FORMS[form](examples, place)
        given = [cases.as_vertices(each) if form == "Vertices" else each for each in chosen]
        result = subnom_db.nominate(labelled.graph, *given, top=30, exact=form == "Exact copies")
        shares.append(labelled.found(typology, chosen, [row.subgraph.members for row in result]))
    return float(np.mean(shares))


def kinds_table():
    with_nodes = cases.with_transaction_nodes(cases.planted(cases.payments(SEED), SEED))
    tasks = [("AMLGentex", cases.laundering(), form) for form in FORMS]
    tasks += [("Planted in Bitcoin OTC", cases.planted(cases.bitcoin(), SEED), "Edges")]
    tasks += [("Generated, with transaction nodes", with_nodes, "Edges")]
    rows = []
    for name, labelled, form in tasks:
        shares = [found(labelled, typology, form) for typology in cases.TYPOLOGIES]
        rows.append([name, form, *(round(each, 2) for each in (*shares, float(np.mean(shares))))])
    return Table(
        "Others of a kind",
        "Each cell is the share of the other cases of a typology, of five accounts or more, that a result "
        "meets with a Jaccard index of 0.5, in twice as many rows as there are such cases. It is the mean "
        "over four examples, spread over the sizes. The baseline is `exact`. The method was developed on "
        "AMLGentex's cases, and on other draws of the other two.",
        ["Graph", "Example", *cases.TYPOLOGIES, "Mean"],
        rows,
    )


def routes_table():
    (graph, routes), rows = cases.directory(), []
    for form, given in {"Edges": lambda route: route, "Vertices": cases.as_vertices}.items():
        counts = [
            len(
                cases.users_with_routes(subnom_db.nominate(graph, given(route), top=50))
                & (routes.keys() - {user})
            )
            for user, route in routes.items()
        ]
        rows.append([form, len(counts), float(np.mean(counts)), min(counts)])
    return Table(
        "Routes to Domain Admins",
        "Each user's route in an Active Directory is the example in turn, with no verdicts. The count is "
        "of the 22 other users who have a route among the first 50 rows.",
        ["Example", "Queries", "Mean", "Fewest"],
        rows,
    )
