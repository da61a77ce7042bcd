"""Fetch the jars of Neo4j and the graph viewer, pinned by checksum, into a cache that all homes share."""

import hashlib
import os
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from filelock import FileLock

from ...model.errors import UnavailableError
from ...model.files import cache_folder
from ...model.progress import Advance, log, progress

if TYPE_CHECKING:
    import requests

NEO4J_VERSION = "5.26.30"
JAR_LIST = Path(__file__).with_name("jars.txt")

_CONNECT_AND_READ_SECONDS = (5, 30)


class Jar(NamedTuple):
    path: str
    size: int
    sha256: str

    def file_in(self, folder: Path) -> Path:
        return folder / self.path.rpartition("/")[2]


def pinned_jars() -> list[Jar]:
    rows = map(str.split, JAR_LIST.read_text(encoding="utf-8").splitlines())
    return [Jar(path, int(size), sha256) for path, size, sha256 in rows]


def repository_url() -> str:
    if mirror := os.environ.get("SUBNOM_MAVEN_URL"):
        return mirror.rstrip("/")
    import jgo

    return str(jgo.MAVEN_CENTRAL_URL)


def library_folder() -> Path:
    """The folder of Neo4j's jars, after downloading any that are missing."""
    if given := os.environ.get("SUBNOM_NEO4J_JARS"):
        return Path(given).expanduser().resolve()
    folder = cache_folder() / f"neo4j-{NEO4J_VERSION}"
    fetch_jars(pinned_jars(), folder, f"Neo4j {NEO4J_VERSION}", ", or NEO4J_URI to a server of your own")
    return folder


def fetch_jars(jars: list[Jar], folder: Path, what: str, other_remedy: str = "") -> None:
    """Download those of `jars` that `folder` lacks. Messages call them `what`."""
    if _missing(jars, folder):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "download.lock"):
            _download(_missing(jars, folder), folder, what, other_remedy)


def _missing(jars: list[Jar], folder: Path) -> list[Jar]:
    return [
        jar for jar in jars if not (file := jar.file_in(folder)).exists() or file.stat().st_size != jar.size
    ]


def _download(jars: list[Jar], folder: Path, what: str, other_remedy: str) -> None:
    import requests

    if not jars:
        return
    url = repository_url()
    total = sum(jar.size for jar in jars)
    log.info("Downloading %s (%d MB) to %s.", what, total / 1e6, folder)
    try:
        with requests.Session() as session, progress("Downloading", total) as advance:
            for jar in jars:
                _fetch(session, url, jar, folder, advance)
    except requests.RequestException as error:
        answer = error.response
        cause = type(error).__name__ if answer is None else f"HTTP {answer.status_code}"
        raise UnavailableError(
            f"Cannot download {what} from {url} ({cause}). Check the network and run this again. "
            f"Or set SUBNOM_MAVEN_URL to a Maven mirror{other_remedy}."
        ) from error


def _fetch(session: "requests.Session", url: str, jar: Jar, folder: Path, advance: Advance) -> None:
    """A jar gets its real name only once its checksum is right."""
    partial = folder / "download.part"
    digest = hashlib.sha256()
    with session.get(f"{url}/{jar.path}", stream=True, timeout=_CONNECT_AND_READ_SECONDS) as response:
        response.raise_for_status()
        with partial.open("wb") as file:
            for chunk in response.iter_content(2**18):
                file.write(chunk)
                digest.update(chunk)
                advance(len(chunk))
                if file.tell() > jar.size:
                    break
    if digest.hexdigest() != jar.sha256:
        partial.unlink()
        raise UnavailableError(
            f"{url}/{jar.path} does not match its pinned checksum and was discarded. "
            "Run this again, or set SUBNOM_MAVEN_URL to another Maven mirror."
        )
    partial.replace(jar.file_in(folder))
