import gzip
from concurrent.futures import ThreadPoolExecutor

import pytest

from subnom_db.api.catalog import dropping
from subnom_db.api.catalog import listing as catalog
from subnom_db.api.query.nominate import nominate, nominate_each
from subnom_db.api.reddit import source as reddit_source
from subnom_db.api.reddit import track as reddit_track
from subnom_db.api.reddit.decisions import decide_lead, lineage
from subnom_db.api.reddit.load import load_reddit, unpack
from subnom_db.api.reddit.source import RedditSource
from subnom_db.api.reddit.unload import unload
from subnom_db.api.review.verdicts import verdict
from subnom_db.engine.reddit.invent import DISBANDED, RENAMED, SUCCESSOR
from subnom_db.model.errors import ConflictError, DatabaseError, InputError, NotFoundError
from subnom_db.store.connection import Transaction
from subnom_db.store.graphs import find_graph
from subnom_db.store.queries import list_queries

MAY = 1_462_060_800


@pytest.fixture(scope="module")
def loaded(store, dumps):
    """A graph that no test changes."""
    graph = load_reddit(store, "invented-subreddits", dumps, period="month", native=False, replace=True).graph
    yield graph.name
    dropping.drop(store, graph.name, discard_verdicts=True)


@pytest.fixture
def load(store, name, tmp_path):
    def run(*lines, file="RC.json", **options):
        (tmp_path / file).write_bytes(b"".join(lines))
        return load_reddit(store, name, tmp_path / file, **{"period": "month"} | options)

    return run


def cypher(store, text, **parameters):
    with store.session() as session:
        return session.run(text, parameters).values()


def native_edges(store, name):
    text = """MATCH (:SubnomBlock)<-[:SUBNOM_IN]-(v:SubnomVertex {graph: $name})-[:SUBNOM_EDGE]->(w)
        RETURN v.id, w.id"""
    return sorted(map(tuple, cypher(store, text, name=name)))


def packed_edges(store, address):
    graph = catalog.graph(store, address)
    return sorted(zip(graph.ids[graph.sources], graph.ids[graph.targets], strict=True))


def test_loads_in_pieces_add_up_and_repeats_change_nothing(store, name, load, line):
    comments = [line("a", "t"), line("b", "t", "a"), line("c", "t", "b", created_utc=MAY)]
    others = [line("t", subreddit="Tea"), line("u", subreddit="coffee")]
    load(*comments[:2])
    query = nominate(store, f"{name}:2016-04/tea", name, delta="size").id
    assert load(*comments).added == 1
    graph = load(*others).graph
    again = load(*others, *comments)
    assert (again.added, again.graph) == (0, graph)
    edges = packed_edges(store, name)
    assert native_edges(store, name) == edges and len(edges) == graph.edges
    assert [(row.size, row.children) for row in catalog.blocks(store, name)] == [(6, 2), (3, 1)]
    assert catalog.show(store, query).nominations[0].size == 6
    blobs = "MATCH (p:SubnomPart {graph_key: $key}), (b:SubnomBlob {_part: p.key}) RETURN count(b)"
    assert cypher(store, blobs, key=graph.key) == [[7]], "three for each period, and the journal"
    load(*comments, *others, replace=True)
    assert packed_edges(store, name) == edges
    dropping.drop(store, name)
    assert not native_edges(store, name)
    assert cypher(store, "MATCH (n:SubnomReddit {graph_key: $key}) RETURN n", key=graph.key) == []


def test_packed_blocks_become_native_when_asked(store, name, load, line):
    before = load(line("t"), line("a", "t"), line("t", subreddit="coffee"), native=False).graph
    assert not native_edges(store, name)
    assert [unpack(store, f"{name}:2016-04/tea") for _ in range(2)] == [1, 0]
    assert native_edges(store, name) == packed_edges(store, f"{name}:2016-04/tea")
    assert find_graph(store, name) == before


def test_no_text_or_account_name_is_stored_and_the_key_is_the_graphs_own(store, name, load, line, loaded):
    secret = {"author": "xyzzy", "body": "xyzzy", "author_flair_text": "xyzzy"}
    load(line("a", "t", **secret))
    key = load(line("b", "t", created_utc=MAY, **secret)).graph.key
    text = """MATCH (p:SubnomPart {graph_key: $key}), (n:SubnomBlob|SubnomVertex|SubnomBlock {_part: p.key})
        RETURN properties(n)"""
    assert "xyzzy" not in repr(cypher(store, text, key=key))
    source = RedditSource.open(store, name)
    assert len({records["account"][0] for _, records in source.records(source.entries(()))}) == 1
    assert source.state.hash_key != RedditSource.open(store, loaded).state.hash_key


def test_refused_loads_leave_the_graph_as_it_was(store, name, load, line):
    with pytest.raises(InputError, match="pass the filters"):
        load(line("t"), min_size=3)
    before = load(line("t")).graph
    with pytest.raises(InputError, match="truncated"):
        load(gzip.compress(line("u") + line("v"))[:-6], file="RS.gz")
    with pytest.raises(ConflictError, match="by month"):
        load(line("u"), period="week")
    assert load(line("u", subreddit="coffee"), max_size=1).graph == before


def test_failing_each_write_leaves_the_old_graph_or_the_new(store, name, load, line, monkeypatch):
    load(line("a", "t"))
    old, run, countdown = packed_edges(store, name), Transaction.run, [0]

    def failing(self, statement, /, **parameters):
        countdown[0] -= 1
        if countdown[0] == 0:
            raise DatabaseError("injected")
        return run(self, statement, **parameters)

    monkeypatch.setattr(Transaction, "run", failing)
    for failures in range(1, 100):
        countdown[0] = failures
        try:
            load(line("t"), line("u", created_utc=MAY))
            break
        except DatabaseError:
            assert packed_edges(store, name) == native_edges(store, name) == old
    countdown[0] = 0
    assert failures > 10 and packed_edges(store, name) == native_edges(store, name) != old


def test_loads_at_the_same_time_both_land(store, name, load, line):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda own: load(line(own), file=own), "tu"))
    assert set(catalog.blocks(store, f"{name}:2016-04", members=True)[0].members[1:]) == {"t3_t", "t3_u"}


def test_a_reply_chain_100_000_deep_loads(store, name, load, line):
    chain = [line(f"c{depth}", "t", depth and f"c{depth - 1}") for depth in range(100_000)]
    assert load(*reversed(chain), native=False).graph.edges == 3 * 100_000
    assert reddit_track.activity(store, f"{name}:2016-04/tea").shapes[0].depth == 100_000


@pytest.mark.parametrize("delta", ["default", "structure", "members"])
def test_nominate_each(store, loaded, delta):
    for result in nominate_each(store, f"{loaded}:2024-02", f"{loaded}:2024-03", delta=delta, top=1):
        assert result.nominations[0].block == result.nominations[0].example.replace("-02", "-03")


def test_other_kinds_of_query(store, loaded, monkeypatch):
    example = f"{loaded}:2024-02/teatalk"
    across = nominate(store, example, loaded, level=2, top=3)
    assert sorted(row.block[-10:] for row in across.nominations) == ["01/teatalk", "03/teatalk", "04/teatalk"]
    assert (
        len(nominate(store, [example, f"{loaded}:2024-02/fernfans"], f"{loaded}:2024-02").nominations) == 10
    )
    assert nominate(store, example, f"{loaded}:2024-03", delta="signature").query.candidates == 12
    for scope in (loaded, example):
        with pytest.raises(InputError, match="GRAPH:PERIOD"):
            nominate(store, example, scope)
    stored = nominate(store, example, f"{loaded}:2024-03").nominations
    monkeypatch.setattr(reddit_source, "PROFILE_VERSION", -1)
    remade = nominate(store, example, f"{loaded}:2024-03").nominations
    assert [row.delta for row in remade] == [row.delta for row in stored]


def test_a_watchlist_and_lineage_as_data_arrives(store, name, dumps):
    def statuses():
        fingerprints.append(reddit_track.watchlist_fingerprint(store, name))
        return [track.status for track in reddit_track.watchlist(store, name)]

    fingerprints = []
    load_reddit(store, name, dumps[:6], period="month", native=False)
    assert reddit_track.watch(store, name, [f"r/{RENAMED}", DISBANDED, "zebras", "Zebras"])[0] == RENAMED
    assert statuses() == ["active", "active", "unknown"]
    load_reddit(store, name, dumps[6:], native=False)
    assert statuses() == ["lead", "no convincing successor", "unknown"]
    rename = decide_lead(store, name, RENAMED, SUCCESSOR, confirmed=True, note="Same moderators")
    assert statuses()[0] == "active" and lineage(store, name) == [rename]
    assert not reddit_track.sweep(store, name)
    assert len(set(fingerprints)) == 3 and reddit_track.watchlist_fingerprint(store, name) == fingerprints[-1]
    with pytest.raises(ConflictError, match="already confirmed"):
        decide_lead(store, name, RENAMED, "sundials", confirmed=True)
    for removal in (
        lambda: dropping.drop(store, name),
        lambda: load_reddit(store, name, dumps, replace=True),
    ):
        with pytest.raises(ConflictError, match="discard"):
            removal()
    decide_lead(store, name, RENAMED, SUCCESSOR, confirmed=False)
    assert statuses()[0] == "no convincing successor" and not lineage(store, name)
    assert reddit_track.unwatch(store, name, "ZEBRAS") == [RENAMED, DISBANDED]
    with pytest.raises(NotFoundError):
        reddit_track.unwatch(store, name, "zebras")
    dropping.drop(store, name, discard_verdicts=True)


def test_the_commands(subnom, name, dumps, tmp_path):
    (extra := tmp_path / "more.jsonl").write_bytes(dumps[0].read_bytes() + b"{oops\n")
    done = subnom("load", "reddit", name, dumps[0].parent, extra, "--period", "month", "--packed")
    assert "1 broken line" in done.stderr and "more.jsonl, line" in done.stderr and not done.stdout
    assert f"A lead to check: r/{SUCCESSOR}" in subnom("track", name, RENAMED).stdout
    assert [row["successor"] for row in subnom.json("sweep", name)] == [SUCCESSOR]
    subnom("lineage", "confirm", name, RENAMED, SUCCESSOR)
    assert subnom.json("watch", name, RENAMED)[0]["current_name"] == SUCCESSOR


def test_blocks_that_a_load_leaves_out_are_not_absent(store, name, load, line):
    def lines(subreddit, count, time):
        return [
            line(f"{subreddit}{time % 97}{n}", subreddit=subreddit, created_utc=time) for n in range(count)
        ]

    def status():
        found = reddit_track.track(store, name, "tea")
        return found.status, found.course[-1].size, found.course[-1].complete

    april, june = MAY - 86_400, MAY + 31 * 86_400
    load(*lines("tea", 60, april), *lines("tea", 90, MAY), *lines("cha", 5, MAY), max_size=70, native=False)
    assert status() == ("active", 90, False)
    load(*lines("tea", 60, june), *lines("cha", 5, june), subreddits="Cha")
    assert status() == ("active", 0, False)
    load(*lines("cha", 6, june))
    assert status() == ("no convincing successor", 0, True)


def test_what_can_be_watched(store, loaded):
    link = "https://www.reddit.com/r/TeaTalk?utm_source=share#top"
    assert reddit_track.watch(store, loaded, link, known_only=True) == ["TeaTalk"]
    with pytest.raises(NotFoundError, match="teatalk"):
        reddit_track.watch(store, loaded, "teatalks", known_only=True)
    with pytest.raises(InputError, match="not a subreddit"):
        reddit_track.watch(store, loaded, "https://example.org/tea talk")
    assert reddit_track.unwatch(store, loaded, link) == []


@pytest.mark.parametrize("native", [False, True])
def test_the_last_load_can_be_taken_back(store, name, load, line, native):
    def contents():
        source, graph = RedditSource.open(store, name), find_graph(store, name)
        records = {block: rows.tolist() for block, rows in source.records(source.entries(()))}
        listings = list(map(source.timeline.listing, source.timeline.periods))
        blocks = [(row.block, row.size) for row in catalog.blocks(store, name)]
        nodes = cypher(store, "MATCH (v:SubnomVertex {graph: $name}) RETURN v.id ORDER BY v.id", name=name)
        return records, listings, blocks, nodes, graph.vertices, graph.edges, graph.hierarchy("given").blocks

    load(line("a"), line("c", "a"), line("m", subreddit="milk"), native=native)
    with pytest.raises(InputError, match="drop it"):
        unload(store, name)
    before = contents()
    kept = nominate(store, f"{name}:2016-04/tea", f"{name}:2016-04").id
    more = line("b", "a", created_utc=MAY - 1), line("d", subreddit="cha"), line("e", created_utc=MAY)
    load(line("c", "a"), *more, native=native)
    nominate(store, f"{name}:2016-04/tea", f"{name}:2016-05")
    unload(store, name)
    assert contents() == before
    assert [each.id for each in list_queries(store) if each.graph == name] == [kept]
    with pytest.raises(InputError, match="no added load"):
        unload(store, name)

    load(*more, native=native)
    verdict(store, nominate(store, f"{name}:2016-04/tea", f"{name}:2016-04").id, f"{name}:2016-04/cha", "no")
    after = contents()
    with pytest.raises(ConflictError, match="Answers were given"):
        unload(store, name)
    assert contents() == after
    dropping.drop(store, name, discard_verdicts=True)


def test_a_load_can_be_previewed_and_says_what_changed(subnom, store, name, dumps):
    subnom("load", "reddit", name, *dumps[4:6], "--period", "month", "--packed")
    said = subnom("load", "reddit", name, *dumps[6:], "--dry-run").stderr
    assert f"added to {name}, which covers 2024-03 and has 10 of" in " ".join(said.split())
    said = subnom("load", "reddit", name, *dumps[6:], "--packed").stderr
    assert f"r/{RENAMED} may have moved to r/{SUCCESSOR}" in said and f"r/{DISBANDED} vanished" in said
    assert [(row["subreddit"], row["successors"]) for row in subnom.json("changes", name)] == [
        (RENAMED, [SUCCESSOR]),
        (DISBANDED, []),
    ]
    subnom("unload", name)
    assert subnom.json("changes", name) == []
