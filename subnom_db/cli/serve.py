"""`serve` and `tokens`."""

import os
import signal

import click

from ..api.upkeep import tokens as api
from ..model.text import counted
from ..service.limits import DEFAULT_UPLOAD_BYTES
from .options import open_store
from .output import format_option, print_rows
from .terminal import note


@click.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes a free one."
)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--public-url",
    metavar="URL",
    envvar="SUBNOM_PUBLIC_URL",
    help="The address that people type, behind a proxy or in a container.",
)
@click.option(
    "--reviewer", metavar="NAME", help="Whom the start-up token signs in, as an owner.  [default: your login]"
)
@click.option("--allow-cypher", is_flag=True, help="Let requests hold read-only Cypher.")
@click.option(
    "--max-upload",
    metavar="MIB",
    type=click.IntRange(0),
    default=DEFAULT_UPLOAD_BYTES // 2**20,
    show_default=True,
    help="The most that owners can upload for one load.",
)
@click.option("--jobs/--no-jobs", default=True, show_default=True, help="Also do jobs when they are due.")
def serve(
    port: int,
    host: str,
    public_url: str | None,
    reviewer: str | None,
    allow_cypher: bool,
    max_upload: int,
    jobs: bool,
) -> None:
    """Serve the pages and the HTTP API, and print a link that signs in.

    The link's token lasts until the service stops. Set SUBNOM_TOKEN to choose one that lasts, or give each
    reviewer their own with `subnom tokens add`.
    """
    from ..api.review.verdicts import reviewer_name
    from ..model.progress import watcher
    from ..service import server
    from ..service.access import sign_in_link
    from ..service.settings import ServiceSettings, is_loopback

    chosen = os.environ.get("SUBNOM_TOKEN")
    token = chosen or api.new_secret()
    settings = ServiceSettings(
        reviewer_name(reviewer),
        token,
        host,
        public_url,
        allow_cypher,
        max_upload * 2**20,
        run_jobs=jobs,
        warm_up=True,
    )
    listener = server.listen(host, port)
    store = open_store()
    note(f"Using Neo4j at {store.endpoint.uri}.")
    if not is_loopback(host):
        note(
            "Other machines can reach this service. Put it behind an HTTPS proxy, or tokens travel in clear."
        )
    service, url = server.make_server(store, settings), server.base_url(settings, listener)
    # A lasting secret stays out of logs.
    link = f"{url}/sign-in, with the token in SUBNOM_TOKEN" if chosen else sign_in_link(url, token)
    click.echo(f"Sign in as {settings.reviewer}: {link}")
    note("Press Ctrl-C to stop.")
    watcher.set(None)
    # uvicorn answers the requests in flight and then raises the signal again. A run cannot be interrupted,
    # and the store drops what it had half written, so there is nothing to wait for.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: os._exit(0))
    service.run([listener])


@click.group()
def tokens() -> None:
    """Give each reviewer a token of their own, so that their verdicts carry their name."""


@tokens.command()
@click.argument("reviewer")
@click.option("--owner", is_flag=True, help="They can also load, drop, write back and invite.")
@click.option("--same-person", is_flag=True, help="The name is in use, and this token is for that person.")
def add(reviewer: str, owner: bool, same_person: bool) -> None:
    """Print a new token for REVIEWER. Only its hash is stored, so it is shown this once."""
    token = api.add_token(open_store(), reviewer, "owner" if owner else "reviewer", same_person=same_person)
    click.echo(token)
    note("The reviewer can paste it into the sign-in page, or open /sign-in?token=TOKEN.")


@tokens.command("list")
@format_option
def list_tokens(output_format: str) -> None:
    """List who has a token."""
    print_rows(map(vars, api.tokens(open_store())), ["id", "reviewer", "created", "role"], output_format)


@tokens.command()
@click.argument("name", metavar="ID_OR_REVIEWER")
def revoke(name: str) -> None:
    """Revoke one token, or all of a reviewer's. It takes effect at once, and their verdicts stay."""
    note(f"Revoked {counted(api.revoke_token(open_store(), name), 'token')}.")
