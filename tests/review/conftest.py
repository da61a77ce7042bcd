import secrets

import pytest

from subnom_db.api.loading.saving import save_graph
from subnom_db.api.query.nominate import nominate
from subnom_db.engine.simulate.brain import mirrored_brain


class Brain:
    """A small stored connectome."""

    def __init__(self, store):
        self.store, self.name = store, f"g{secrets.token_hex(5)}"
        self.graph, self.hierarchy = mirrored_brain(6)
        save_graph(store, self.name, self.graph, self.hierarchy)

    def query(self, **settings):
        """By size alone, unless vertices are ranked, which leaves the reviewer something to do."""
        settings = settings if "vertices" in settings else {"delta": "size", **settings}
        return nominate(self.store, f"{self.name}:left/region_03", f"{self.name}:right", **settings)

    def members(self, address):
        return self.graph.ids[self.hierarchy.blocks[tuple(address.split(":")[1].split("/"))]].tolist()


@pytest.fixture(scope="session")
def new_brain():
    return Brain


@pytest.fixture(scope="module")
def brain(store):
    return Brain(store)


@pytest.fixture
def result(brain):
    return brain.query()


@pytest.fixture
def vertices(brain, result):
    """Of each block, in the order of the first ranking."""
    return [brain.members(nomination.block) for nomination in result.nominations]
