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


def outcomes(labelled, typology):
    """The log-odds of each listed instance, and whether it is of the kind."""
    host, example = hops_for(labelled.graph), labelled.examples(typology)[2]
    listings = RuleSearch([case_of(example, host)], host).listings
    tables = [(each.found, each.scores.log_odds(each.family.log_weight)) for each in listings]
    for source, row, score in choose(host, tables, [example.edges], ROWS):
        members = cases.accounts(Subgraph.of_edges(labelled.graph, listings[source].found.hops_of(row)))
        yield score, any(cases.is_same(members, cases.accounts(case)) for case in labelled.cases[typology])


def refit():
    graphs = [cases.planted(cases.payments(seed), seed) for seed in SEEDS]
    scores, right = np.array([o for each in graphs for name in each.cases for o in outcomes(each, name)]).T
    constant, slope = fit_logistic(np.column_stack([np.ones(len(right)), scores]), right > 0.5)
    return {"rule instance": {"constant": constant, "log-odds": slope}}
