"""The shared test server, reached as a user's own through NEO4J_URI."""

import socket

import pytest


@pytest.fixture
def env(store, tmp_path):
    endpoint = store.endpoint
    return {
        "NEO4J_URI": endpoint.uri,
        "NEO4J_PASSWORD": endpoint.password,
        "SUBNOM_HOME": tmp_path / "unused",
    }


def test_commands_run_there_and_start_nothing(subnom, env, tmp_path, name):
    (tmp_path / "edges.csv").write_text("source,target\n007,7\n")
    subnom("load", "graph", name, tmp_path / "edges.csv", env=env)
    assert [row["vertices"] for row in subnom.json("graphs") if row["name"] == name] == [2]
    assert "leaves alone" in subnom("db", "stop", env=env, expect=1).stderr
    assert not env["SUBNOM_HOME"].exists()


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("NEO4J_PASSWORD", "not-the-password"),
        ("NEO4J_DATABASE", "absent"),
        ("NEO4J_URI", "127.0.0.1"),
        ("NEO4J_URI", "bolt://neo4j:not-the-password@127.0.0.1"),
    ],
)
def test_a_wrong_setting_is_named(subnom, env, variable, value):
    (message,) = subnom("graphs", env=env | {variable: value}, expect=1).stderr.splitlines()
    assert variable in message and "not-the-password" not in message


@pytest.mark.parametrize("listening", [False, True])
def test_an_address_that_does_not_answer(subnom, env, listening):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listening:
            silent.listen()
        uri = f"bolt://127.0.0.1:{silent.getsockname()[1]}"
        (message,) = subnom("graphs", env=env | {"NEO4J_URI": uri}, expect=1).stderr.splitlines()
    assert "does not answer" in message
