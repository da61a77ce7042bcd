"""The download, against a Maven mirror on loopback that serves two small files."""

import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from subnom_db.model.errors import UnavailableError
from subnom_db.store.private import download

FILES = {"/org/a.jar": b"a" * 1000, "/org/b.jar": b"b" * 2000}


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requested.append(self.path)
        self.send_response(200)
        self.send_header("Content-Length", str(len(FILES[self.path])))
        self.end_headers()
        self.wfile.write(self.server.instead.get(self.path, FILES[self.path]))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    pins = [f"{path[1:]} {len(data)} {hashlib.sha256(data).hexdigest()}\n" for path, data in FILES.items()]
    (tmp_path / "jars.txt").write_text("".join(pins))
    monkeypatch.setattr(download, "JAR_LIST", tmp_path / "jars.txt")
    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.requested, server.instead = [], {}
        monkeypatch.setenv("SUBNOM_MAVEN_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("SUBNOM_CACHE", str(tmp_path / "cache"))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(("served", "message"), [(b"b" * 10, "Cannot download"), (b"x" * 2000, "checksum")])
def test_a_cut_or_altered_jar_is_not_kept_and_the_download_resumes(mirror, tmp_path, served, message):
    mirror.instead["/org/b.jar"] = served
    with pytest.raises(UnavailableError, match=message):
        download.library_folder()
    assert [jar.name for jar in tmp_path.rglob("*.jar")] == ["a.jar"]
    mirror.instead.clear()
    assert (download.library_folder() / "b.jar").read_bytes() == FILES["/org/b.jar"]
    download.library_folder()
    assert mirror.requested == ["/org/a.jar", "/org/b.jar", "/org/b.jar"]


def test_offline_says_what_to_do(subnom, tmp_path):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        env = {"SUBNOM_MAVEN_URL": url, "SUBNOM_CACHE": tmp_path, "SUBNOM_HOME": tmp_path}
        assert "NEO4J_URI" in subnom("graphs", env=env, expect=1).stderr
