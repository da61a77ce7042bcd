"""The probability of a rule's instance, from cases planted in generated payments."""

import numpy as np

from subnom_db.engine.kernels.logistic import fit_logistic
from subnom_db.engine.rules.cases import case_of
from subnom_db.engine.rules.choice import choose
from subnom_db.engine.rules.hops import hops_for
from subnom_db.engine.rules.search import RuleSearch
from subnom_db.model.graph import Subgraph

from .. import rule_cases as cases

SEEDS, ROWS = (1, 2), 40


def outcomes(labelled, typology, example):
    """The log-odds of each listed instance, and whether it is of the kind."""
    host = hops_for(labelled.graph)
    listings = RuleSearch([case_of(example, host)], host).listings
    tables = [(each.found, each.scores.log_odds(each.family.log_weight)) for each in listings]
    for source, row, score in choose(host, tables, [example.edges], ROWS):
        members = cases.accounts(Subgraph.of_edges(labelled.graph, listings[source].found.hops_of(row)))
        yield score, any(cases.is_same(members, cases.accounts(case)) for case in labelled.cases[typology])


def fitted(graphs, typologies, examples):
    queries = [
        (each, name, case) for each in graphs for name in typologies for case in each.examples(name)[examples]
    ]
    scores, right = np.array([outcome for query in queries for outcome in outcomes(*query)]).T
    # Generated payments hold fewer chance instances than real ones, so they may not raise even odds.
    terms, bounds = np.column_stack([np.ones(len(right)), scores]), [(-10, 0), (0, 10)]
    constant, slope = fit_logistic(terms, right > 0.5, bounds=bounds)
    return {"constant": constant, "log-odds": slope}


def refit():
    """Fans and layers are mistaken for one another far more often than rings are, so each has its own."""
    graphs = [cases.planted(cases.payments(seed), seed) for seed in SEEDS]
    return {
        "rule with a spine": fitted(graphs, cases.TYPOLOGIES[:1], slice(None)),
        "rule with an anchor": fitted(graphs, cases.TYPOLOGIES[1:], slice(2, 3)),
    }
