"""Who the viewer answers, what it leaves alone, and starting and stopping it."""

import json
import queue
import signal
import subprocess
import sys
import webbrowser

import httpx
import pytest

import citemem_web
from citemem import InvalidInput, Memory, MissingExtra
from citemem.model.ids import digest
from citemem_web.server import Viewer

PAGES = ["", "?q=tea", "?kind=forgotten", "sessions", "prompt", "log", "review"]


@pytest.fixture
def files(folder):
    with Memory(folder) as opened:
        yield opened


def test_nothing_is_served_without_the_token(files, client):
    fact, web = files.save("Likes tea."), client(files)
    token = web.base_url.path.strip("/")
    for path in ["/", "/static/keys.js", f"/{token[:-1]}/", f"/{token}x/", "/茶/", f"/x/{token}/"]:
        answer = web.get(web.base_url.copy_with(path=path))
        assert (answer.status_code, token in answer.text) == (403, False), path
    assert web.post(web.base_url.join(f"/forget?id={fact.id}")).status_code == 403
    assert files.entries() == [fact]
    assert "Likes tea." in web.get(str(web.base_url).rstrip("/"), follow_redirects=True).text
    assert client(files).base_url.path != web.base_url.path


def test_only_loopback_names_are_accepted_as_the_host(files, client):
    web = client(files)
    port = web.base_url.port
    del web.headers["Origin"]
    for host in [f"other.test:{port}", f"localhost.test:{port}", "127.0.0.1", "127.0.0.1:1"]:
        assert web.get("", headers={"Host": host}).status_code == 403, host
    assert web.get("", headers={"Host": f"localhost:{port}"}).status_code == 200
    assert web.base_url.host == "127.0.0.1"


def test_only_a_post_from_the_viewers_own_pages_changes_anything(files, client):
    fact, web = files.save("Likes tea."), client(files)
    own, forget = web.headers.pop("Origin"), f"forget?id={fact.id}"
    assert web.post(forget).status_code == 403
    for origin in ["http://other.test", "null", "http://127.0.0.1:1", own + "0"]:
        assert web.post(forget, headers={"Origin": origin}).status_code == 403, origin
        assert web.get("", headers={"Origin": origin}).status_code == 403, origin
    assert web.get(forget).status_code == 404
    assert files.entries() == [fact]
    for _ in range(2):  # a double click
        assert web.post(forget, headers={"Origin": own}).status_code == 303
    assert files.entries() == []


def test_every_answer_forbids_inline_code_framing_and_caching(files, client):
    web = client(files)
    for path in ["", "nowhere", "static/keys.js", web.base_url.join("/")]:
        headers = web.get(path).headers
        policy = dict(rule.split(" ", 1) for rule in headers["Content-Security-Policy"].split("; "))
        assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
        assert set(policy.values()) == {"'none'", "'self'"}
        assert (headers["Cache-Control"], headers["Referrer-Policy"]) == ("no-store", "same-origin")
        assert "Set-Cookie" not in headers


def test_a_memory_opened_for_one_user_shows_no_other(memory, client):
    others = [memory.save("The owner's tea."), memory.scoped(user="bob").save("Bob's tea.")]
    ada = memory.scoped(user="ada")
    ada.save("Green tea.")
    web = client(ada)
    shown = web.get("?user=").text
    assert ("Green tea." in shown, "bob" in shown.lower(), "owner" in shown) == (True, False, False)
    for user in ("", "bob", digest("bob"), digest(None)):
        for fact in others:
            assert web.get(f"entry?id={fact.id}&user={user}").status_code == 404
            assert web.post(f"forget?id={fact.id}&user={user}").status_code == 404


def test_browsing_creates_no_store(folder, client):
    web = client(Memory(folder, user="ada", project="shop"))
    assert [web.get(path).status_code for path in PAGES] == [200] * len(PAGES)
    assert web.post("prompt", data={"message": "tea"}, follow_redirects=True).status_code == 200
    assert web.post("forget?id=memory-1").status_code == 404
    assert not folder.exists()


def test_browsing_claims_no_older_folder(files, folder, client):
    project = "example.test/ada/shop"
    files.scoped(project=project).log("chat", [{"role": "user", "content": "Tea, please."}])
    fact = files.save("Likes tea.")
    (folder / "shop").mkdir()
    web = client(files.scoped(project=project))
    for path in [*PAGES, f"entry?id={fact.id}&of={project}"]:
        assert web.get(path).status_code == 200
    owners = folder / "_state" / "folders.json"
    assert not owners.exists()
    files.scoped(project=project).entries()
    assert json.loads(owners.read_text()) == {"shop": project}


def test_odd_queries_get_a_page_or_a_reason(shop, client):
    web = client(shop)
    paths = ["", "entry", "edit", "sessions", "session", "log", "review", "forgetting", "message"]
    names = ["id", "of", "near", "q", "kind", "page", "at", "citations", "project", "user", "self"]
    names += ["space", "tags", "where", "since", "from", "hit", "quote", "find", "ref"]
    for value in ["", "-1", "²", "9" * 30, "\0", '"(', "x" * 3000]:
        for path in paths:
            known = {"id": "slow-tests" if path == "session" else "memory-1"}
            for name in names:
                answer = web.get(path, params={**known, name: value}, follow_redirects=True)
                assert answer.status_code in (200, 400, 404), (path, name, value)
    assert "Prefers short answers." in web.get("?page=999").text


def test_a_log_line_edited_out_of_shape_is_shown_as_it_is(files, folder, client):
    files.save("Likes tea.")
    (folder / "_distill.log").write_text('{"changes": 5, "remark": "by hand"}\n')
    assert "by hand" in client(files).get("log").text


def test_the_longest_body_can_be_saved_and_a_longer_one_is_kept(files, client):
    lesson, web = files.record("Long", "Short.", ["long"]), client(files)
    form = {"_version": lesson.version, "text": "茶" * 200_001}
    refused = web.post("edit?id=memory-1", data=form)
    assert (refused.status_code, form["text"] in refused.text) == (400, True)
    web.post("edit?id=memory-1", data={**form, "text": "茶" * 200_000})
    assert files.get("memory-1").text == "茶" * 200_000


def test_the_browser_is_given_a_link_that_works_once(files, monkeypatch):
    opened = queue.Queue()
    monkeypatch.setattr(webbrowser, "open", opened.put)
    with Viewer(files) as viewer, httpx.Client(trust_env=False, follow_redirects=True) as web:
        viewer.open_browser()
        link = opened.get(timeout=10)
        assert web.get(link).url == viewer.url != link
        assert web.get(link).status_code == 403


def test_a_port_that_cannot_be_used_is_named(files, serve):
    for port in (httpx.URL(serve(files)).port, 70_000):
        with pytest.raises(InvalidInput, match=str(port)):
            citemem_web.serve(files, port, open_browser=False)


def test_a_missing_extra_says_how_to_get_it(files, monkeypatch):
    monkeypatch.setitem(sys.modules, "jinja2", None)
    with pytest.raises(MissingExtra, match=r"\[ui\]"):
        citemem_web.serve(files)


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process")
def test_serve_prints_its_url_and_stops_quietly_on_ctrl_c():
    code = (
        "import citemem, citemem_web, signal\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"  # background jobs ignore it
        "citemem_web.serve(citemem.Memory(), open_browser=False)"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as child:
        try:
            page = httpx.get(child.stdout.readline().strip(), trust_env=False, timeout=30)
        finally:
            child.send_signal(signal.SIGINT)
        assert "No memories yet" in page.text
        assert (child.communicate(timeout=30), child.returncode) == (("", ""), 0)
