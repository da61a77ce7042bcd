"""A state machine: the user edits their nodes, while subnom-db refreshes, takes verdicts and writes back.

After every step the user's data is what they made it, plus what they asked to have written. After every
refresh each verdict is on the node that was judged or is marked gone, and the graph is as in a new load.
"""

import random
from collections import Counter
from dataclasses import dataclass
from datetime import date

import pytest

from subnom_db.api.database import Database
from subnom_db.model.errors import ConflictError

STEPS = 60
GRAPH, WRITTEN = "club", "mark"


@dataclass(eq=False)
class Member:
    """One of the user's nodes. Accounts have a key, and people have none."""

    label: str
    properties: dict
    element_id: str


class History:
    def __init__(self, db, cypher, seed):
        self.db, self.cypher, self.random = db, cypher, random.Random(seed)
        self.members, self.links, self.made = [], [], 0
        self.member_of = {}
        """By vertex, as of the last refresh."""
        self.judged, self.query, self.marked = {}, None, None
        self.done = Counter()
        for _ in range(16):
            self.create()
        self.load()

    # What the user does to their own data.

    def create(self, name=None):
        self.made += 1
        number, label = self.made, "Person" if name or self.made % 2 else "Account"
        properties = {"name": name or f"member {number}", "age": number, "joined": date(2000 + number, 1, 1)}
        properties |= {"tags": [f"t{number}"], "iban" if label == "Account" else "street": 2**60 + number}
        ((element_id,),) = self.cypher(f"CREATE (n:{label} $values) RETURN elementId(n)", values=properties)
        self.members.append(Member(label, properties, element_id))
        for _ in range(2 * (number > 1)):
            self.link(self.members[-1])

    def delete(self, member=None):
        if len(self.members) > 10 or member:
            judged = [each for each, _ in self.judged.values() if each in self.members]
            member = member or self.random.choice(judged or self.members)
            self.cypher("MATCH (n) WHERE elementId(n) = $id DETACH DELETE n", id=member.element_id)
            self.members.remove(member)
            self.links = [link for link in self.links if member not in link]

    def replace_by_namesake(self):
        people = [each for each in self.members if each.label == "Person"]
        member = self.random.choice([each for each, _ in self.judged.values() if each in people] or people)
        self.delete(member)
        self.create(member.properties["name"])

    def edit(self):
        member = self.random.choice(
            [*self.members, *(m for m, _ in self.judged.values() if m in self.members)]
        )
        member.properties["age"] = age = self.random.choice([1000 + self.made, "unknown"])
        self.cypher("MATCH (n) WHERE elementId(n) = $id SET n.age = $age", id=member.element_id, age=age)

    def link(self, source=None):
        source = source or self.random.choice(self.members)
        target = self.random.choice([each for each in self.members if each is not source])
        self.links.append((source, target))
        self._on_link("CREATE (a)-[:PART_OF]->(b)", source, target)

    def unlink(self):
        link = self.links.pop(self.random.randrange(len(self.links)))
        self._on_link("MATCH (a)-[r:PART_OF]->(b) WITH r LIMIT 1 DELETE r", *link)

    # What they ask of subnom-db.

    def load(self):
        self.db.load_cypher(GRAPH, labels=["Person", "Account"])
        self.check_graph()
        self.ask()

    def ask(self):
        self.given = set(self.random.sample(sorted(self.member_of), 3))
        self.query, self.judged = self.db.expand(self.given, GRAPH).id, {}

    def refresh(self):
        self.db.refresh(GRAPH)
        self.check_graph()

    def judge(self):
        vertex = self.random.choice([row.vertex for row in self.db.show(self.query)])
        if vertex in self.member_of:
            answer = self.random.choice(["yes", "no"])
            self.db.verdict(self.query, vertex, answer, reviewer="analyst")
            self.judged[vertex] = self.member_of[vertex], answer

    def run_job(self):
        self.db.add_job("watch", query=self.query, refresh=True, replace=True)
        (run,) = self.db.run_jobs(["watch"], even_if_early=True)
        assert run.status != "failed" or not self.given & self.member_of_now(), run.message
        self.check_graph()

    def write_back(self):
        self.db.write_back(self.query, WRITTEN, replace=True)
        self.marked = dict(self.judged.values())

    def take_back(self):
        if self.marked is not None:
            self.db.take_back(WRITTEN)
        self.marked = None

    def drop(self):
        whole = self.random.random() < 0.5
        if self.judged:
            with pytest.raises(ConflictError):
                self.db.drop(GRAPH if whole else self.query, cascade=True)
        self.take_back()
        self.db.drop(GRAPH if whole else self.query, discard_verdicts=True, cascade=True)
        self.query, self.judged = None, {}
        self.load() if whole else self.ask()

    # What must hold.

    def check_own_data(self):
        rows = self.cypher("MATCH (n:Person|Account) RETURN elementId(n), labels(n), properties(n)")
        found = {element_id: (labels, properties) for element_id, labels, properties in rows}
        assert found.keys() == {each.element_id for each in self.members}
        for member in self.members:
            labels, properties = found[member.element_id]
            written = {name: properties.pop(name) for name in list(properties) if name.startswith(WRITTEN)}
            assert (labels, properties) == ([member.label], member.properties)
            assert written.get(f"{WRITTEN}_verdict") == (self.marked or {}).get(member)
            assert self.marked is not None or not written
        # With no labels, these would count whatever of ours looked like theirs.
        links = self.cypher("MATCH (a)-[:PART_OF]->(b) RETURN elementId(a), elementId(b)")
        assert Counter(links) == Counter((a.element_id, b.element_id) for a, b in self.links)
        assert self.cypher(
            "MATCH (n) RETURN count(n.joined), COUNT { (:Person|Account)-[:!PART_OF]-() }"
        ) == [(len(self.members), 0)]

    def check_graph(self):
        graph, by_element_id = self.db.graph(GRAPH), {each.element_id: each for each in self.members}
        self.member_of = dict(
            zip(graph.ids, map(by_element_id.get, graph.properties["element_id"]), strict=True)
        )
        self.db.load_cypher("fresh", labels=["Person", "Account"], replace=True)
        assert contents(graph) == contents(self.db.graph("fresh")) and graph.n_edges == len(self.links)
        for verdict in self.db.verdicts(self.query) if self.query else ():
            member, _ = self.judged[verdict.vertex]
            assert verdict.gone == (member not in self.members)
            assert self.member_of.get(verdict.vertex) is (None if verdict.gone else member)
            self.done["gone" if verdict.gone else "kept"] += 1

    def member_of_now(self):
        return {vertex for vertex, member in self.member_of.items() if member in self.members}

    def _on_link(self, action, source, target):
        ends = "MATCH (a) WHERE elementId(a) = $a MATCH (b) WHERE elementId(b) = $b "
        self.cypher(ends + action, a=source.element_id, b=target.element_id)


def contents(graph):
    """By element id, since a namesake gets its name as its id only in a new load."""
    nodes = graph.properties["element_id"]
    columns = {name: column.tolist() for name, column in graph.properties.items() if name != "node_key"}
    vertices = {
        node: (graph.vertex_types.name(at), {name: column[at] for name, column in columns.items()})
        for at, node in enumerate(nodes)
    }
    return vertices, Counter(zip(nodes[graph.sources], nodes[graph.targets], strict=True))


WEIGHTS = {"create": 2, "delete": 2, "replace_by_namesake": 2, "edit": 3, "link": 1, "unlink": 1}
WEIGHTS |= {"refresh": 4, "judge": 8, "run_job": 1, "write_back": 4, "take_back": 1, "drop": 1}


@pytest.mark.parametrize("seed", [0, 1])
def test_any_history(empty_store, empty, server, cypher, seed):
    empty()
    cypher("CREATE CONSTRAINT FOR (n:Account) REQUIRE n.iban IS UNIQUE")
    with Database(server.start) as db:
        history = History(db, cypher, seed)
        steps = [
            name for name, weight in WEIGHTS.items() for _ in range(weight * STEPS // sum(WEIGHTS.values()))
        ]
        for step in history.random.sample(steps, len(steps)):
            getattr(history, step)()
            history.check_own_data()
        history.refresh()
        history.take_back()
        history.check_own_data()
        assert db.check() == [] and history.done["gone"] and history.done["kept"]
