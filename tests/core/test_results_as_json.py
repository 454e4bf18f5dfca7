"""What a web service's client learns of a hit."""

import pickle
from copy import copy, deepcopy
from dataclasses import asdict, replace

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from citemem import Entry, Hit, Memory
from tests.talk import user


@pytest.fixture
def memory(folder):
    with Memory(folder) as opened:
        opened.log("chat", [user("Hold my deliveries.")])
        opened.save("Deliveries are held.", expires="2020-01-01")
        yield opened


@pytest.mark.parametrize("response_model", [None, list[Hit]])
def test_json_marks_an_expired_entry_and_names_a_message(memory, response_model):
    app = FastAPI()
    app.get("/", response_model=response_model)(lambda: memory.search("deliveries"))
    with TestClient(app) as client:
        hits = {hit["kind"]: hit for hit in client.get("/").json()}
        assert client.get("/openapi.json").status_code == 200
    assert (hits["fact"]["expired"], hits["fact"]["standing"]) == (True, "confirmed")
    assert memory.update(hits["fact"]["id"], text="Deliver.", version=hits["fact"]["version"])
    assert hits["message"]["id"] == hits["message"]["ref"] == "chat#1"


def test_derived_fields_follow_the_entry_and_are_never_stored(memory, folder):
    [fact] = memory.entries()
    assert asdict(replace(fact, expires=None))["expired"] is False
    assert not Entry.from_record({**fact.to_record(), "expires": None, "expired": True}).expired
    assert "expired" not in fact.to_json() + (folder / "memory.jsonl").read_text()


def test_hits_can_be_copied_and_pickled(memory):
    for hit in memory.search("deliveries"):
        assert hit == copy(hit) == deepcopy(hit) == pickle.loads(pickle.dumps(hit))
