"""What the operator decides."""

import re
from dataclasses import dataclass, field
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from ..api.upkeep.tokens import new_secret
from ..model.address import check_name
from ..model.errors import InputError
from ..store.endpoint import default_home
from ..store.tokens import Person
from .limits import DEFAULT_UPLOAD_BYTES

_TOKEN = re.compile(r"[\w.~+/=-]{24,200}", re.ASCII)
_PUBLIC_URL = re.compile(r"(https?)://([\w.-]+|\[[0-9a-f:]+\])(?::(\d{1,5}))?/?", re.ASCII)
_USUAL_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class ServiceSettings:
    reviewer: str
    """Whom the start-up token signs in, as an owner."""
    token: str = field(default_factory=new_secret, repr=False)
    host: str = "127.0.0.1"
    public_url: str | None = None
    """The address that people type, when a proxy or a container is in between."""
    allow_cypher: bool = False
    max_upload_bytes: int = DEFAULT_UPLOAD_BYTES
    """Of all the uploaded files that wait to be loaded."""
    upload_folder: Path = field(default_factory=lambda: default_home() / "uploads")
    run_jobs: bool = False
    """Whether the service also does jobs when they are due."""
    warm_up: bool = False
    """Whether it compiles the searches at its start, and not in the first request that needs each."""

    def __post_init__(self) -> None:
        check_name("reviewer", self.reviewer)
        if not _TOKEN.fullmatch(self.token):
            raise InputError(
                "SUBNOM_TOKEN must be 24 to 200 letters, digits or -_.~+/=. `openssl rand -hex 32` makes one."
            )
        if self.public_url is not None:
            object.__setattr__(self, "public_url", _origin(self.public_url))

    @property
    def start_up_tokens(self) -> dict[str, Person]:
        return {self.token: Person(self.reviewer, "owner")}

    def answers_to(self, hostname: str) -> bool:
        """On loopback, any other name is one that a web page has pointed at this machine."""
        public = urlsplit(self.public_url or "").hostname
        return not is_loopback(self.host) or is_loopback(hostname) or hostname == public


def _origin(url: str) -> str:
    """As a browser names it: in lower case, and without the scheme's usual port."""
    if not (parts := _PUBLIC_URL.fullmatch(url.strip().lower())):
        raise InputError(f"The public URL should look like https://subnom.example.org, not {url!r}.")
    scheme, host, port = parts.groups()
    return f"{scheme}://{host}" + (f":{int(port)}" if port and int(port) != _USUAL_PORTS[scheme] else "")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
