"""The same questions in memory, stored and over HTTP get the same answers."""

import pytest

import subnom_db
from subnom_db.api.query.explain import explain_query
from subnom_db.api.query.nominate import align, expand, nominate
from subnom_db.api.query.recording import show
from subnom_db.engine.simulate.brain import mirrored_brain
from subnom_db.model.reading import Reading

READING = Reading(*mirrored_brain(6))
IDS = READING.hierarchy.subgraph(READING.graph, ("left", "region_02")).ids.tolist()
QUESTIONS = {
    "blocks": (["left/region_03"], ["right"], {}),
    "two examples": (["left/region_01", "left/region_04"], ["right"], {"use_coordinates": False}),
    "two scopes": (["left/region_03"], ["left", "right"], {}),
    "vertex ids": (IDS, ["right"], {}),
    "every level": (["left/region_03"], [""], {"level": "all", "delta": "signature"}),
    "method 2": (["left/region_03"], ["right"], {"delta": "method2", "top": 3}),
    "features": (["left/region_03"], ["right"], {"features": ["y"]}),
    "vertices": (["left/region_03"], ["right"], {"vertices": True, "top": 20}),
    "found": (["left/region_03"], ["right"], {"grow": True, "top": 3}),
}


def answer(rows):
    numbers = ("rank", "delta", "probability", "score")
    return [(sorted(row["members"]), *(row.get(name) for name in numbers)) for row in rows]


@pytest.mark.parametrize("question", QUESTIONS)
def test_the_same_answers_everywhere(store, service, brain, question):
    examples, scopes, settings = QUESTIONS[question]
    in_memory = subnom_db.nominate(READING, examples, scope=scopes, **settings)
    addresses = [f"{brain}:{path}" for path in scopes]
    given = {"vertex_ids": IDS} if examples is IDS else {"examples": [f"{brain}:{e}" for e in examples]}
    stored = nominate(store, *given.values(), addresses, **settings)
    sent = service.post("/api/queries", scope=addresses, members=True, **given, **settings)["result"]
    expected = [(ids, *map(pytest.approx, numbers)) for ids, *numbers in answer(in_memory.rows(members=True))]
    assert expected
    assert answer(stored.rows(members=True)) == expected
    assert answer(show(store, stored.id).rows(members=True)) == expected
    assert answer(sent["nominations"]["items"]) == expected
    assert in_memory.used == stored.used == sent["query"]["used"]
    assert subnom_db.explain(in_memory).pairs == explain_query(store, stored.id).pairs


def test_the_same_group_everywhere(store, service, brain):
    in_memory = subnom_db.expand(READING, IDS[:4], top=30)
    sent = service.post("/api/queries/expand", vertex_ids=IDS[:4], scope=brain, top=30)["result"]
    expected = [(row.vertex, pytest.approx(row.probability)) for row in in_memory]
    for rows in expand(store, IDS[:4], brain, top=30).rows(), sent["nominations"]["items"]:
        assert [(row["vertex"], row["probability"]) for row in rows] == expected


def test_the_same_pairs_everywhere(store, service, brain):
    in_memory = subnom_db.align(*(READING.hierarchy.subgraph(READING.graph, (s,)) for s in ("left", "right")))
    first, second = f"{brain}:left", f"{brain}:right"
    sent = service.post("/api/queries/align", first=first, second=second)["result"]
    expected = [(row.vertex, row.partner, pytest.approx(row.confidence)) for row in in_memory]
    for rows in align(store, first, second).rows(), sent["nominations"]["items"]:
        assert [(row["vertex"], row["partner"], row["confidence"]) for row in rows] == expected
