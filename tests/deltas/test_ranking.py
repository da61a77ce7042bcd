import numpy as np
import pytest

from subnom_db.engine.deltas.protocol import Comparison
from subnom_db.engine.deltas.registry import delta_summaries, make_delta, register_delta, unregister_delta
from subnom_db.engine.nominate.ranking import rank, rank_each
from subnom_db.model.errors import ConflictError, InputError, NotFoundError
from subnom_db.model.graph import Graph, Subgraph

PATH = Graph.from_adjacency(np.eye(40, k=1) + np.eye(40, k=-1))


def run_of(start, size, host=PATH):
    return Subgraph(host, np.arange(start, start + size))


class Given:
    def __init__(self, values):
        self.values = np.array(values, dtype=float)

    def describe(self, block):
        return block

    def compare(self, examples, candidates):
        return Comparison(self.values, {"twice": self.values * 2}, used="a table")


def test_the_closest_example_wins():
    delta = Given([[0.3, 0.1, 0.45], [0.2, 0.4, 0.05]])
    ranking = rank([run_of(0, 2), run_of(2, 2)], [run_of(n, 3) for n in (10, 20, 30)], delta)
    assert ranking.order.tolist() == [2, 1, 0]
    assert ranking.closest_example.tolist() == [1, 0, 1]
    assert ranking.delta.tolist() == [0.05, 0.1, 0.2]
    assert ranking.evidence["twice"].tolist() == [0.1, 0.2, 0.4]


def test_an_example_never_nominates_itself_but_its_twin_in_another_graph_counts():
    twin = run_of(0, 5, Graph.from_adjacency(PATH.adjacency))
    candidates = [run_of(0, 5), twin, run_of(10, 7), run_of(20, 9)]
    examples = [run_of(0, 5), run_of(10, 7)]
    assert rank(examples, candidates, make_delta("size")).order.tolist() == [1, 3]
    each = rank_each(examples, candidates, make_delta("size"))
    assert [set(ranking.order) for ranking in each] == [{1, 2, 3}, {0, 1, 3}]
    assert not each[1].closest_example.any()


def test_ties_go_by_structure_and_not_by_order():
    scattered, joined = Subgraph(PATH, np.array([10, 12, 14])), run_of(20, 3)
    for candidates in ([scattered, joined], [joined, scattered]):
        assert candidates[rank([run_of(0, 3)], candidates, make_delta("size")).order[0]] is joined


def test_no_candidates_is_an_empty_ranking_and_no_example_an_error():
    assert len(rank([run_of(0, 3)], [], make_delta("default")).order) == 0
    assert len(rank([run_of(0, 3)], [run_of(0, 3)], make_delta("default")).order) == 0
    for examples in ([], [run_of(0, 0)]):
        with pytest.raises(InputError, match="at least one"):
            rank(examples, [run_of(0, 3)], make_delta("size"))


@pytest.mark.parametrize("values", [[[np.nan]], [[1.5]], [[-0.1]], [0.5], [[0.1, 0.2]]])
def test_a_delta_that_breaks_the_protocol_is_named(values):
    with pytest.raises(InputError, match="Given must give"):
        rank([run_of(0, 3)], [run_of(5, 3)], Given(values))


def test_an_unknown_delta_is_confident_only_about_a_candidate_that_stands_out():
    candidates = [run_of(n, 2) for n in range(4, 34, 2)]
    crowd = np.linspace(0.4, 0.6, 15)
    flat, clear = (
        rank([run_of(0, 2)], candidates, Given([row])).probability[0] for row in (crowd, [0.02, *crowd[1:]])
    )
    assert flat < 0.25 < 0.45 < clear


def test_a_delta_can_be_registered_and_removed():
    register_delta("table", lambda settings: Given([[0.25]]))
    try:
        assert "table" in delta_summaries()
        assert rank([run_of(0, 3)], [run_of(5, 3)], make_delta("table")).used == "a table"
    finally:
        unregister_delta("table")
    with pytest.raises(NotFoundError):
        make_delta("table")


def test_built_in_names_are_kept_and_suggested():
    with pytest.raises(ConflictError):
        register_delta("method1", Given)
    with pytest.raises(NotFoundError, match="Did you mean context"):
        make_delta("contxt")
    assert type(make_delta("method2")) is type(make_delta("matching"))


def test_a_probability_stays_with_its_candidate():
    class Opinionated(Given):
        def compare(self, examples, candidates):
            return Comparison(self.values, probability=np.array([[0.9, 0.2, 0.5]]), used="a table")

    ranking = rank([run_of(0, 2)], [run_of(n, 3) for n in (10, 20, 30)], Opinionated([[0.3, 0.1, 0.1]]))
    assert dict(zip(ranking.order, ranking.probability, strict=True)) == {0: 0.9, 1: 0.2, 2: 0.5}
    assert ranking.ties.tolist() == [2, 2, 1]


def test_the_name_of_a_class_does_not_change_its_probabilities():
    candidates, values = [run_of(n, 2) for n in (4, 8, 12)], [[0.01, 0.3, 0.4]]
    plain, named = (
        rank([run_of(0, 2)], candidates, kind(values)) for kind in (Given, type("SizeDelta", (Given,), {}))
    )
    np.testing.assert_array_equal(plain.probability, named.probability)
