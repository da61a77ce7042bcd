import msgspec

from subnom_db.api.catalog import dropping
from subnom_db.api.query.nominate import nominate
from subnom_db.api.query.recording import show
from subnom_db.api.reddit.decisions import decide_lead
from subnom_db.api.reddit.load import load_reddit
from subnom_db.api.reddit.source import RedditSource
from subnom_db.api.reddit.track import activity, watch, watchlist
from subnom_db.store.reddit import journal_name
from subnom_db.store.reddit_migration import hide_profile_names

MAY = 1_462_060_800


def mentions(store, word):
    text = "MATCH (n) WHERE NOT n:SubnomVertex OR n.link IS NOT NULL OPTIONAL MATCH (n)-[r:NOMINATES]->()"
    with store.session() as session:
        return repr(session.run(f"{text} RETURN properties(n), properties(r)").values()).count(word)


def test_accounts_own_pages_are_left_out_and_those_of_format_1_lose_their_names(store, name, line, tmp_path):
    page = {"subreddit": "u_plugh", "author": "plugh", "link_flair_text": "x"}
    (path := tmp_path / "RS.json").write_bytes(
        line("a", **page) + line("b", created_utc=MAY) + line("c", created_utc=MAY, **page)
    )
    assert load_reddit(store, name, path, period="month").lines.profile_posts == 2
    assert not mentions(store, "plugh")

    load_reddit(store, name, path, profile_posts=True)
    query = nominate(store, f"{name}:2016-04/u_plugh", f"{name}:2016-05").id
    decide_lead(store, name, "u_plugh", "tea", confirmed=False)
    watch(store, name, "u_plugh")
    hide_profile_names(store)
    assert mentions(store, "plugh") > 10

    source = RedditSource.open(store, name)
    for period, blob in source.state.indexes.items():
        as_released = msgspec.msgpack.encode(source.index(period).blocks)
        store.write("reddit/replace_blob", part=blob.split(" ")[0], name=blob, data=as_released)
    # Format 1 kept no journal of the last load.
    journal = journal_name(source.record.fingerprint)
    store.write("reddit/replace_blob", part=journal.split(" ")[0], name=journal, data=b"")
    for _ in range(2):
        hide_profile_names(store)
        assert not mentions(store, "plugh")
    (hidden,) = (row for row in show(store, query) if "/u_." in row.block)
    assert activity(store, hidden.block).threads == 1 and len(hidden.members) == 3
    assert [each.status for each in watchlist(store, name)] == ["active"]
    dropping.drop(store, name, discard_verdicts=True)
