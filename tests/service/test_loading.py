"""Uploads, loads and downloads."""

import io
import socket
import zipfile
from urllib.parse import urlsplit

import httpx
import pytest

from subnom_db.api.catalog import listing as catalog

EDGES = b"source,target,weight\na,b,1\nb,=c,2\n"
LIMIT = 1_000


@pytest.fixture
def scratch(test_home):
    """Where the service keeps files meanwhile. Every test must leave it as it was."""
    folder = test_home / "uploads"
    before = set(folder.glob("*"))
    yield folder
    assert set(folder.glob("*")) == before


@pytest.fixture(scope="module")
def small(start_service):
    with start_service(max_upload_bytes=LIMIT) as running:
        yield running


def put(service, upload, file, content):
    return service.http.put(f"/api/uploads/{upload}", params={"name": file}, content=content)


def answer_to_headers_alone(service, size):
    """The status line that comes back although no byte of the body is sent."""
    address = urlsplit(service.url)
    with socket.create_connection((address.hostname, address.port), timeout=20) as connection:
        connection.sendall(
            f"PUT /api/uploads/u?name=a.csv HTTP/1.1\r\nHost: {address.netloc}\r\n"
            f"Authorization: Bearer {service.token}\r\nContent-Length: {size}\r\n\r\n".encode()
        )
        return connection.makefile().readline()


def test_files_are_read_then_loaded_then_downloaded(store, service, name, scratch):
    put(service, name, "links.csv", EDGES)
    assert put(service, name, "who.csv", b"id,kind\na,x\nb,x\n=c,y\n").json().keys() == {
        "links.csv",
        "who.csv",
    }
    settings = {"nodes": ["who.csv"], "vertex_type": "kind"}
    read = service.post(f"/api/uploads/{name}/read", **settings)["result"]
    assert (read["vertices"], read["edges"], read["vertex_types"]) == (3, 2, {"x": 2, "y": 1})
    assert name not in [graph.name for graph in catalog.graphs(store)]
    loaded = service.post(f"/api/uploads/{name}/graph", name=name, **settings)
    assert loaded["notes"] and str(scratch) not in str([loaded, read])
    assert catalog.graph(store, name).vertex_types.labels == (("x",), ("y",))
    assert service.http.post(f"/api/uploads/{name}/read", json={}).status_code == 404

    response = service.http.get("/api/downloads/graph", params={"address": name, "format": "csv"})
    assert response.headers["content-disposition"] == f'attachment; filename="{name}.zip"'
    with zipfile.ZipFile(io.BytesIO(response.content)) as archive:
        assert b"'=c" in archive.read(f"{name}.csv")
    service.post("/api/drop", name=name)
    assert service.http.get("/api/downloads/graph", params={"address": name}).status_code == 404


def test_a_failed_load_keeps_its_files_and_names_no_path(store, service, brain, name, scratch):
    put(service, name, "gap.csv", b"source,target,weight\na,b,1\nb,c,\n")
    detail = service.http.post(f"/api/uploads/{name}/read?wait=60", json={}).json()["detail"]
    assert "`missing_weight" in detail and "gap.csv" in detail and str(scratch) not in detail
    taken = service.http.post(f"/api/uploads/{name}/graph?wait=60", json={"name": brain, "missing_weight": 1})
    assert taken.status_code == 409
    assert (
        service.post(f"/api/uploads/{name}/graph", name=name, missing_weight=1)["result"]["graph"]["edges"]
        == 2
    )


def test_an_upload_past_the_limit_or_from_a_reviewer_is_refused_before_its_body(small, reviewer, scratch):
    assert " 413 " in answer_to_headers_alone(small, LIMIT + 1)
    assert " 403 " in answer_to_headers_alone(reviewer, 10)


@pytest.mark.parametrize("chunked", [False, True])
def test_the_limit_is_on_all_files_together_and_a_refusal_takes_them_all(small, scratch, chunked):
    def send(file, size):
        return put(small, "u", file, iter([b"x" * size]) if chunked else b"x" * size).status_code

    assert [send("a", 600), send("a", 600), send("b", LIMIT - 600), send("c", 1)] == [200, 200, 200, 413]


def test_an_upload_that_breaks_off_leaves_nothing(start_service, tmp_path):
    def halfway():
        yield EDGES
        raise httpx.WriteError("The sender went away.")

    with start_service(upload_folder=tmp_path) as own:
        put(own, "waiting", "a.csv", EDGES)
        with pytest.raises(httpx.WriteError):
            put(own, "broken", "a.csv", halfway())
        while own.http.post("/api/uploads/broken/read?wait=60", json={}).status_code != 404:
            pass
        assert len(list(tmp_path.iterdir())) == 1
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("file", ["../a.csv", "/a.csv", "a\\b.csv", "..", ".hidden", "", "a\0", "é" * 200])
def test_a_files_name_is_never_a_path(service, scratch, file):
    assert put(service, "u", file, EDGES).status_code == 422


def test_only_uploaded_files_can_be_named(service, name, scratch, tmp_path):
    other = tmp_path / "other.csv"
    other.write_text("id\na\n")
    put(service, name, "a.csv", EDGES)
    assert (
        service.http.post(f"/api/uploads/{name}/read?wait=60", json={"nodes": [str(other)]}).status_code
        == 404
    )
    service.post(f"/api/uploads/{name}/discard")


def test_own_nodes_are_loaded_refreshed_written_to_and_left_as_they_were(store, service, reviewer, name):
    def cypher(statement):
        with store.session("WRITE") as session:
            return session.run(statement.replace("Own", name)).value()

    cypher("UNWIND range(0, 2) AS n CREATE (:Own {key: 'a' + n})-[:PAYS]->(:Own {key: 'b' + n})")
    try:
        service.post("/api/snapshots", name=name, labels=[name], id="key")
        found = service.post("/api/queries", scope=name, pattern="()-[:PAYS]->()", exact=True)["result"]
        query = found["query"]["id"]
        assert "Write these results" in service.http.get(f"/queries/{query}").text
        assert "Write these results" not in reviewer.http.get(f"/queries/{query}").text
        assert service.post("/api/write-backs", source=query, name=name)["result"]["nodes"] == 6
        assert sorted(cypher("MATCH (n:Own) RETURN n.Own_rank")) == [1, 1, 2, 2, 3, 3]
        (statement,) = reviewer.get(f"/api/queries/{query}/statements", limit=1)["items"]
        assert [node[f"{name}_rank"] for node in cypher(statement)[0]] == [1, 1]
        service.post("/api/write-backs/take-back", name=name)
        assert cypher("MATCH (n:Own) RETURN DISTINCT keys(n)") == [["key"]]
        cypher("CREATE (:Own {key: 'c'})")
        assert service.post("/api/refresh", name=name)["result"]["summary"] == f"{name}: 1 vertex added."
        refused = service.http.post("/api/snapshots", json={"name": name, "edges": "MATCH (n) RETURN n"})
        assert refused.json()["error"] == "cypher_off"
    finally:
        cypher("MATCH (n:Own) DETACH DELETE n")
