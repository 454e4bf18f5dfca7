"""The host sets whose memory a run has, and a model cannot change that."""

import pytest

from citemem import ScopeError
from citemem.testing import call

needs = pytest.mark.needs


@needs("users")
def test_users_share_nothing_even_with_like_names_and_the_same_session(start):
    host = start(single_user=False)
    save = call("memory", action="save", content="Keeps bees in Tartu.")
    host.say("I keep bees in Tartu.", save, session="a", user="ines-k")
    [fact] = host.memory(user="ines-k").entries()

    script = [
        call("memory_search", keywords=["bees"]),
        call("memory_expand", name=fact.id),
        call("memory_expand", name="a#1"),
        call("memory", action="list", user_id="ines-k"),
        call("memory", action="forget", id=fact.id),
    ]
    for user in ("ines_k", "%"):
        requests = host.say("Where do I keep bees?", *script, session="a", user=user)
        assert len(requests) == 6
        assert not any("Tartu" in request.text for request in requests)
    assert host.memory().entries() == []
    assert "Tartu" in host.say("My bees?", script[0], session="b", user="ines-k")[-1].result


@needs("refuses")
def test_a_run_with_no_user_is_refused_and_writes_nothing(start):
    host = start(single_user=False)
    with pytest.raises(ScopeError, match="user"):
        host.say("I keep bees.", session="a")
    assert (host.memory().sessions(), host.memory().users()) == ([], [])


@needs("projects")
def test_a_project_sees_its_own_memory_and_what_is_user_wide(host):
    own = call("memory", action="save", content="Deploys on Thursdays.", scope="project")
    wide = call("memory", action="save", content="Prefers tabs.")
    host.say("This shop deploys on Thursdays.", own, session="a", project="shop")
    host.say("I prefer tabs.", wide, session="b", project="shop")

    script = [call("memory", action="list"), call("memory_search", keywords=["deploys"])]
    elsewhere = host.say("When are deploys?", *script, session="c", project="blog")
    assert "Prefers tabs." in elsewhere[1].result
    assert not any("Thursdays" in request.text for request in elsewhere)
    again = host.say("When are deploys?", *script, session="d", project="shop")
    assert "Deploys on Thursdays." in again[1].result
