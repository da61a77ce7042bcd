import pytest

from subnom_db.api.catalog import dropping
from subnom_db.api.query.nominate import nominate, rerun
from subnom_db.api.query.recording import show
from subnom_db.api.reddit.decisions import decide_lead, lineage
from subnom_db.api.reddit.load import load_reddit
from subnom_db.api.reddit.track import track
from subnom_db.api.review.verdicts import review, undo, verdict, verdicts
from subnom_db.engine.reddit.invent import RENAMED, SUCCESSOR
from subnom_db.model.errors import ConflictError


@pytest.fixture
def graph(store, name, dumps):
    load_reddit(store, name, dumps[4:], period="month", native=False)
    yield name
    dropping.drop(store, name, discard_verdicts=True)


def test_leads_are_nominations_and_decisions_are_verdicts(store, graph):
    def decide(confirmed, **given):
        return decide_lead(store, graph, RENAMED, SUCCESSOR, confirmed=confirmed, **given)

    found = track(store, graph, RENAMED)
    rows = show(store, found.query)
    assert [(row.block, row.probability) for row in rows] == [
        (f"{graph}:{lead.period}/{lead.successor}", lead.probability) for lead in found.leads
    ]
    assert rerun(store, found.query).id == found.query and review(store, found.query).question.block

    first = decide(True, reviewer="ann", note="Same sidebar", id="one", replaces="")
    assert decide(True, reviewer="ann", note="Same sidebar", id="one", replaces="") == first
    assert [(each.id, each.answer, each.note) for each in verdicts(store, found.query)] == [
        ("one", "yes", "Same sidebar")
    ]
    with pytest.raises(ConflictError, match="taken"):
        decide(False, reviewer="ann", id="one")
    with pytest.raises(ConflictError, match="ann has confirmed"):
        decide(False, reviewer="bo", replaces="")
    with pytest.raises(ConflictError, match="ann has confirmed"):
        verdict(store, found.query, rows[0].block, "no", reviewer="bo")
    assert len(verdicts(store, found.query)) == 1
    verdict(store, found.query, rows[0].block, "yes", reviewer="bo")
    assert lineage(store, graph, history=True) == [first]

    decide(None, reviewer="bo", replaces="one")
    assert not lineage(store, graph) and track(store, graph, RENAMED) == found
    undo(store, found.query, reviewer="bo")
    assert lineage(store, graph) == [first] and track(store, graph, RENAMED).current_name == SUCCESSOR
    text = """MATCH (old)<-[:SUBNOM_FROM]-(:SubnomRename {confirmed: true})
        -[:SUBNOM_TO]->(:SubnomBlock {address: $block})
        RETURN old.name"""
    with store.session() as session:
        assert session.run(text, block=rows[0].block).values() == [[RENAMED]]


def test_a_match_confirms_a_rename_only_where_there_can_be_one(store, graph):
    for example in ("teatalk", RENAMED):
        query = nominate(store, f"{graph}:2024-03/{example}", f"{graph}:2024-04").id
        verdict(store, query, f"{graph}:2024-04/{SUCCESSOR}", "yes")
    assert [(each.subreddit, each.kind) for each in lineage(store, graph)] == [(RENAMED, "renamed")]
    undo(store, query)
    assert not lineage(store, graph)


def test_parts_of_a_split_are_confirmed_and_not_followed(store, graph):
    for successor in (SUCCESSOR, "sundials"):
        decide_lead(store, graph, RENAMED, successor, confirmed=True, kind="split")
    found = track(store, graph, RENAMED, top=1)
    assert (found.current_name, found.row()["successors"]) == (RENAMED, [SUCCESSOR, "sundials"])
