"""Signing in, inviting and rights, in a browser, also behind an HTTPS proxy."""

import shutil
import ssl
import subprocess
import threading
from datetime import timedelta
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from subnom_db.api.jobs import runner as jobs
from subnom_db.api.jobs.planning import plan_job, store_job
from subnom_db.api.review import verdicts as review
from subnom_db.api.upkeep import tokens

expect = pytest.importorskip("playwright.sync_api").expect


class Forwarder(BaseHTTPRequestHandler):
    """Like nginx as it comes, it names the service and not the public host in the Host header."""

    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name: value for name, value in self.headers.items() if name.lower() != "host"}
        service = HTTPConnection(self.server.service)
        service.request(self.command, self.path, body, headers)
        answer = service.getresponse()
        self.send_response_only(answer.status)
        for header in answer.getheaders():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(answer.read())
        service.close()

    do_GET = do_POST = forward


@pytest.fixture
def proxy(tmp_path):
    """Ends TLS on a port of its own. Set its `service` to the host and port behind it."""
    if shutil.which("openssl") is None:
        pytest.skip("openssl is not on PATH")
    pem = tmp_path / "localhost.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
    subprocess.run([*command.split(), "-keyout", pem, "-out", f"{pem}.crt"], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(f"{pem}.crt", pem)
    with ThreadingHTTPServer(("127.0.0.1", 0), Forwarder) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def invite(page, name):
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_role("button", name="Make a sign-in link").click()


def test_an_invitation_works_behind_an_https_proxy(store, start_service, sign_in, proxy, brain, name):
    public = f"https://localhost:{proxy.server_port}"
    with start_service(public_url=f"{public.upper()}/") as service:
        proxy.service = service.url.removeprefix("http://")
        query = service.query(brain)
        # The owner sits at the service's own machine, and the link must still be the public one.
        owner = sign_in(f"{service.url}/sign-in?token={service.token}")
        owner.goto("/people")
        invite(owner, name)
        expect(owner.locator("#invitation")).to_be_visible()
        link = owner.locator("#invitation input").input_value()
        assert link.startswith(f"{public}/sign-in?token=")

        guest = sign_in(link, ignore_https_errors=True)
        assert [(cookie["secure"], cookie["httpOnly"]) for cookie in guest.context.cookies()] == [
            (True, True)
        ]
        guest.goto(f"/queries/{query}/review")
        guest.locator("#answer-yes").click()
        expect(guest.get_by_role("status")).to_have_text("Saved.")
        assert [each.reviewer for each in review.verdicts(store, query)] == [name]
        guest.get_by_role("button", name="Sign out").click()
        expect(guest.locator("#sign-in")).to_be_visible()


def test_an_expired_session_saves_nothing_and_signing_in_returns_to_the_page(
    store, service, sign_in, brain, name, monkeypatch
):
    query, token = service.query(brain), tokens.add_token(store, name)
    page = sign_in(f"{service.url}/sign-in?token={token}")
    page.goto(f"/queries/{query}/review")
    page.get_by_label("Note").fill("half a thought")
    with monkeypatch.context() as patch:
        later = (tokens.datetime.now(tokens.UTC) + tokens.SESSION_LENGTH + timedelta(minutes=1)).isoformat()
        patch.setattr(tokens, "now", lambda: later)
        page.locator("#answer-yes").click()
        expect(page.get_by_role("status")).to_contain_text("no longer signed in")
        page.reload()
        expect(page.get_by_role("alert")).to_contain_text("Your session has ended")
    assert review.verdicts(store, query) == []
    page.get_by_label("Sign-in link").fill(token)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_label("Note")).to_have_value("half a thought")


def test_a_name_in_use_is_invited_only_as_the_same_person(store, service, owner, brain, name):
    review.verdict(store, service.query(brain), f"{brain}:right/region_01", "no", reviewer=f"{name} left")
    owner.goto("/people")
    for taken in (name.upper(), "Operator", f"{name} left"):
        invite(owner, taken)
        expect(owner.get_by_role("alert")).to_contain_text(f"{taken.lower()}' is in use")
    expect(owner.get_by_role("alert")).to_contain_text("“This is a new link for someone who had one”")
    owner.get_by_label("This is a new link").check()
    invite(owner, name.upper())
    expect(owner.locator("#invitation")).to_be_visible()
    assert [each.reviewer for each in tokens.tokens(store) if name in each.reviewer.lower()] == [name, name]


def test_a_tab_does_not_answer_under_the_name_of_a_later_sign_in(store, service, page_of, brain, name):
    query, first = service.query(brain), page_of(f"Zoë {name}")
    first.goto(f"/queries/{query}/review")
    first.context.new_page().goto(f"/sign-in?token={tokens.add_token(store, name)}")
    first.locator("#answer-yes").click()
    expect(first.get_by_role("status")).to_contain_text(f"This page is Zoë {name}’s, but {name} has since")
    assert review.verdicts(store, query) == []


def test_a_reviewer_cannot_remove_a_job_that_only_an_owner_may_change(
    store, service, page_of, corrupted, name
):
    page = page_of(name)
    job = plan_job(store, name, corrupted[0], "0 0 29 2 *")
    store_job(store, job, replace=False)
    page.goto(f"/jobs/job?name={name}")
    store_job(store, job, replace=True, webhook=f"{service.url}/hook")
    page.get_by_role("button", name="Remove").click()
    expect(page.get_by_role("status")).to_contain_text("Only an owner")
    page.reload()
    expect(page.locator("main")).to_contain_text("Only an owner can change or remove")
    expect(page.get_by_role("button", name="Remove")).to_have_count(0)
    jobs.remove_job(store, name)
