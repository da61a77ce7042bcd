import re

import pytest

from subnom_db.store.statements import FOLDER


@pytest.mark.parametrize(
    "pattern",
    [r"(?<![\w.])id\(", r"CALL \{", r"SET (\w+)\.(\w+) = (\1\.\2|\$(id|name))$"],
    ids=["id()", "a subquery without its scope", "a lock by setting a key to itself"],
)
def test_no_statement_uses_what_current_neo4j_deprecates_or_refuses(pattern):
    found = [path for path in FOLDER.rglob("*.cypher") if re.search(pattern, path.read_text(), re.MULTILINE)]
    assert found == []
