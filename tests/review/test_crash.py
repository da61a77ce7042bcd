"""Several processes send verdicts while the database is killed and restarted."""

import subprocess
import sys
import time

from subnom_db.api.catalog.listing import show
from subnom_db.api.review import verdicts as api
from subnom_db.api.review.session import open_session
from subnom_db.engine.review.records import Judgement
from subnom_db.engine.review.rules import replay
from subnom_db.model.verdicts import Rule

PROCESSES, EACH = 8, 100
SENDER = """
import random, sys
sys.modules["pandas"] = None
from subnom_db.api.review.verdicts import verdict
from subnom_db.store.connection import Store

query, reviewer, count, *vertices = sys.argv[1:]
rng = random.Random(reviewer)
with Store() as store:
    for number in range(int(count)):
        answer = rng.choice(["yes", "no", "no", "unsure"])
        vertex = rng.choice(vertices)
        done = verdict(store, query, vertex, answer, reviewer=reviewer, note=str(number)).verdict
        print(done.id, done.vertex, done.answer, flush=True)
"""


def test_no_acknowledged_verdict_is_lost_or_doubled(server, store, brain, tmp_path):
    result = brain.query()
    block_of = {v: i for i, each in enumerate(result.nominations) for v in brain.members(each.block)}
    receipts = {f"r{number}": tmp_path / f"r{number}.txt" for number in range(PROCESSES)}
    senders = []
    try:
        for reviewer, path in receipts.items():
            with path.open("w") as receipt:
                command = [sys.executable, "-c", SENDER, result.id, reviewer, str(EACH), *block_of]
                senders.append(subprocess.Popen(command, stdout=receipt))
        while (
            sent := sum(path.read_text().count("\n") for path in receipts.values())
        ) < PROCESSES * EACH // 3:
            assert not any(sender.poll() for sender in senders)
            time.sleep(0.02)
        killed = server.process()
        killed.kill()
        assert sent < PROCESSES * EACH
        # The senders themselves restart the server, as any command would.
        assert [sender.wait(300) for sender in senders] == [0] * PROCESSES
    finally:
        for sender in senders:
            sender.kill()
    assert server.process().pid != killed.pid

    log = api.verdicts(store, result.id)
    for reviewer, path in receipts.items():
        own = [each for each in log if each.reviewer == reviewer]
        assert [f"{each.id} {each.vertex} {each.answer}" for each in own] == path.read_text().splitlines()
        assert [each.note for each in own] == list(map(str, range(EACH)))
    stored = show(store, result.id)
    assert len(log) == stored.query.verdicts == PROCESSES * EACH

    judgements = [
        Judgement(each.reviewer, each.vertex, each.answer, (block_of[each.vertex],)) for each in log
    ]
    replayed = replay(open_session(store, result.id).nominated.first, judgements, Rule())
    assert [each.first_rank - 1 for each in stored.nominations] == replayed.order.tolist()
    assert [each.probability for each in stored.nominations] == replayed.probability[replayed.order].tolist()
    with store.session() as session:
        flags = session.run(
            "MATCH (v:SubnomVerdict {query: $id}) RETURN v.current ORDER BY v.sequence", id=result.id
        ).value()
    assert flags == [each.current for each in log]
