"""Long texts, the backlog, and quantised vectors."""

import logging
import subprocess
import sys
import threading
import time
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from citemem import Memory
from citemem.index import quantised, sketches
from citemem.search.semantic import contrast, meaning
from citemem.search.semantic.parts import parts
from tests.core.test_semantic import Topics, found, say

FILLER = "Nothing of note happened on that day. " * 60


class Gated(Topics):
    """Embeds queries at once, and stored texts only while its gate is open."""

    def __init__(self):
        super().__init__()
        self.gate, self.reached = threading.Event(), threading.Event()

    def __call__(self, texts):
        if any(text.startswith("stored") for text in texts):
            self.reached.set()
            assert self.gate.wait(30)
        return super().__call__(texts)


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def embedding_threads():
    return [thread for thread in threading.enumerate() if thread.name == "citemem-embed"]


@given(st.text(st.sampled_from("ab .\n乌。é🙂"), max_size=3000).map(lambda text: text * 9))
def test_parts_are_short_and_never_blank(text):
    for part in parts(text):
        assert 0 < len(part.strip().encode()) <= 750
        assert part in text or part == "."


@pytest.mark.parametrize("between", [" ", ". ", "\n", "。"])
def test_parts_hold_every_word_whole(between):
    words = [f"word{n}" for n in range(2000)]
    held = " ".join(parts(between.join(words))).replace(between.strip() or " ", " ")
    assert held.split() == words


@pytest.mark.parametrize("role", ["user", "assistant", "tool"])
def test_a_long_message_is_found_by_its_middle(home, role):
    text = f"{FILLER}We adopted a greyhound. {FILLER}"
    with Memory(home, single_user=True, embedder=Topics()) as memory:
        memory.log("long", [{"role": role, "content": text}])
        say(memory, "other", FILLER)
        assert [hit.session for hit in memory.search("animal")] == ["long"]


def test_a_turn_goes_by_words_while_the_backlog_is_embedded_behind_it(home):
    model = Gated()
    with Memory(home, single_user=True, embedder=model) as memory:
        say(memory, "old", *[f"stored text {n}" for n in range(300)], "stored: my greyhound Pip")
        assert "Pip" in memory.prompt("How old is my greyhound Pip?").recall
        assert "Pip" in memory.call("memory_search", {"keywords": ["greyhound"]})
        assert found(memory, "animal", wait=False) == []
        assert model.reached.wait(30)
        model.gate.set()
        eventually(lambda: not embedding_threads())
        assert found(memory, "animal", wait=False) == ["stored: my greyhound Pip"]


def test_a_turn_does_not_wait_long_even_for_one_text(folder):
    model = Gated()
    with Memory(folder, single_user=True, embedder=model) as memory:
        say(memory, "old", "stored: my greyhound Pip")
        assert "Pip" in memory.prompt("How old is my greyhound Pip?").recall
        model.gate.set()


def test_a_turn_finds_by_meaning_what_was_just_saved(home):
    with Memory(home, single_user=True, embedder=Topics()) as memory:
        say(memory, "old", "We adopted a greyhound.")
        assert "greyhound" in memory.prompt("Which animal do I have?").recall


def test_a_turn_does_not_wait_for_its_own_sessions_messages(folder, monkeypatch):
    monkeypatch.setattr(meaning, "_PATIENCE_SECONDS", 60)
    model = Gated()
    with Memory(folder, single_user=True, embedder=model) as memory:
        say(memory, "chat", "stored: my greyhound Pip")
        memory.prompt("And how old is he?", session="chat")
        assert "stored: my greyhound Pip" not in model.sent
        assert embedding_threads()
        model.gate.set()


def test_embed_waits_for_the_backlog_and_sends_no_text_twice(home):
    model, texts = Gated(), [f"stored risotto {n}" for n in range(400)]
    with Memory(home, single_user=True, embedder=model) as memory:
        say(memory, "old", *texts)
        memory.search("dinner", wait=False)
        assert model.reached.wait(30)
        model.gate.set()
        memory.embed()
        assert sorted(text for text in model.sent if text.startswith("stored")) == sorted(texts)
        assert len(found(memory, "dinner", limit=500, wait=False)) == 400


def test_embed_does_nothing_without_an_embedder(folder):
    Memory(folder, single_user=True).embed()
    assert not folder.exists()


def test_one_users_backlog_does_not_hold_up_anothers(folder):
    model = Gated()
    with Memory(folder, user="ada", embedder=model) as ada:
        bob = ada.scoped(user="bob")
        say(ada, "old", *[f"stored text {n}" for n in range(500)])
        say(bob, "new", "We adopted a greyhound.", *map(str, range(40)))
        ada.search("animal", wait=False)
        assert model.reached.wait(30)
        bob.search("animal", wait=False)
        model.gate.set()
        eventually(lambda: not embedding_threads())
    assert model.sent.index("We adopted a greyhound.") < model.sent.index("stored text 499")


def test_closing_stops_the_background_and_the_next_process_goes_on(folder):
    def slow(texts):
        time.sleep(0.05)
        return model(texts)

    model, texts = Topics(), [f"risotto {n}" for n in range(2000)]
    with Memory(folder, single_user=True, embedder=slow) as memory:
        say(memory, "old", *texts)
        memory.search("dinner", wait=False)
    assert embedding_threads() == []
    assert 0 < len(set(model.sent) & set(texts)) < 2000
    with Memory(folder, single_user=True, embedder=model) as memory:
        memory.embed()
    assert sorted(text for text in model.sent if text.startswith("risotto")) == sorted(texts)


def test_a_program_that_never_closes_exits_cleanly_before_the_backlog_is_done(folder):
    program = f"""
import time
from citemem import Memory
def model(texts):
    time.sleep(0.2)
    return [[1.0, len(text)] for text in texts]
memory = Memory({str(folder)!r}, single_user=True, embedder=model)
memory.log("old", [{{"role": "user", "content": str(n)}} for n in range(20_000)])
memory.prompt("anything new?")
"""
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert (ran.returncode, ran.stderr) == (0, b"")


def test_a_failure_in_the_background_is_logged_and_tried_again(folder, caplog):
    def service(texts):
        if down and "pnpm" in texts:
            raise ConnectionError("no route")
        return Topics()(texts)

    down = True
    with Memory(folder, single_user=True, embedder=service) as memory:
        say(memory, "old", "pnpm")
        with caplog.at_level(logging.WARNING):
            assert found(memory, "package", wait=False) == []
            eventually(lambda: "no route" in caplog.text)
        down = False
        eventually(lambda: found(memory, "package", wait=False) == ["pnpm"])


@pytest.mark.parametrize("refused", [1, 300])
def test_texts_that_are_always_refused_hold_up_no_others(folder, refused):
    asked = []

    def service(texts):
        asked.extend(texts)
        if any("forbidden" in text for text in texts):
            raise ValueError("content policy")
        return Topics()(texts)

    with Memory(folder, single_user=True, embedder=service) as memory:
        say(memory, "first", *[f"forbidden {n}" for n in range(refused)])
        say(memory, "second", "pnpm")
        assert found(memory, "package")[0] == "pnpm"
        memory.embed()
    asked.clear()
    with Memory(folder, single_user=True, embedder=service) as memory:
        memory.embed()
        assert not [text for text in asked if "forbidden" in text]
        assert found(memory, "forbidden 0")[0] == "forbidden 0"


def test_what_is_erased_while_it_is_embedded_leaves_no_vector(folder):
    model = Gated()
    with Memory(folder, single_user=True, embedder=model) as memory:
        say(memory, "gone", *[f"stored greyhound {n}" for n in range(40)])
        memory.search("animal", wait=False)
        assert model.reached.wait(30)
        memory.erase_session("gone")
        model.gate.set()
        assert found(memory, "animal") == []


@pytest.mark.parametrize("dimensions", [3, 100, 384])
def test_quantised_products_are_close_to_exact_ones(dimensions):
    vectors = np.random.default_rng(0).normal(size=(31, dimensions)).astype("<f4")
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    query, documents = vectors[0], np.split(vectors[1:], [1, 2, 10])
    stored = [quantised.numbers(each) for each in documents]
    products, closest = quantised.closest_parts(query, stored)
    assert products == pytest.approx([(each @ query).max() for each in documents], abs=0.005)
    expected = np.array([each[(each @ query).argmax()] for each in documents])
    assert closest == pytest.approx(expected, abs=0.005)


def test_contrasts_are_close_to_those_of_an_exact_solution():
    chance = np.random.default_rng(0)
    shared = chance.normal(size=(121, 3)) @ chance.normal(size=(3, 384)) / 2
    vectors = (1 + shared + chance.normal(size=(121, 384))).astype("<f4") / 30
    query, rows = vectors[0] - vectors[1:].mean(0), vectors[1:] - vectors[1:].mean(0)
    damping = contrast._DAMPING * (rows**2).sum() / len(rows)
    exact = rows @ np.linalg.solve(rows.T @ rows + damping * np.eye(384), query)
    found = contrast.contrasts(vectors[0], vectors[1:])
    assert found == pytest.approx((exact / exact.std()).tolist(), abs=0.05)


@pytest.mark.parametrize("query", [[0, 0], [0.6, 0.8], [1, 0]])
@pytest.mark.parametrize("count", [1, 3])
def test_equal_vectors_have_no_contrast(query, count):
    vectors = np.array([[0.6, 0.8]] * count, "<f4")
    assert contrast.contrasts(np.array(query, "<f4"), vectors) == [0] * count


def test_a_blank_vector_has_no_contrast_and_leaves_the_order_of_the_others():
    query, *texts = np.array(clustered(["a q1", "b q1", "c q2", "d q3"]), "<f4") / 40
    *others, blank = contrast.contrasts(query, np.array([*texts, 0 * query]))
    assert blank == 0
    assert (
        np.argsort(others).tolist()
        == np.argsort(contrast.contrasts(query, np.array(texts))).tolist()
    )


def clustered(texts):
    """Texts with the same last word are close, and all have much in common, as with many models."""

    def noise(text):
        return np.random.default_rng(zlib.crc32(text.encode())).normal(size=256)

    return [2 * noise("") + noise(text.split()[-1].lstrip("x")) + noise(text) for text in texts]


def test_the_closest_are_found_among_many_as_they_come_and_go(home, monkeypatch):
    monkeypatch.setattr(sketches, "_SEGMENT", 500)

    def closest(topic):
        return {hit.text for hit in memory.search(f"xx{topic}", 4)}

    with Memory(home, single_user=True, embedder=clustered) as memory:
        for session in "abcd":
            say(memory, session, *[f"{session} q{n}z" for n in range(400)])
            memory.embed()
        for topic in ("q7z", "q399z"):
            assert closest(topic) == {f"{session} {topic}" for session in "abcd"}
        memory.erase_session("b")
        say(memory, "e", "e q7z")
        assert closest("q7z") == {f"{session} q7z" for session in "acde"}


def test_documents_that_have_gone_do_not_crowd_out_the_others(home):
    with Memory(home, single_user=True, embedder=clustered) as memory:
        say(memory, "gone", *[f"{n} q1z" for n in range(600)])
        say(memory, "kept", *[f"filler w{n}" for n in range(300)], "kept q1z")
        assert memory.search("xxq1z")
        memory.erase_session("gone")
        assert found(memory, "xxq1z")[0] == "kept q1z"


def test_a_fourth_model_takes_the_place_of_the_first(home):
    models = [Topics([("pnpm", "package"), *[("flour",)] * extra]) for extra in range(1, 5)]
    with Memory(home, single_user=True) as memory:
        memory.save("Prefers pnpm.")
    for model in [*models, models[0], models[3]]:
        with Memory(home, single_user=True, embedder=model) as memory:
            assert found(memory, "package") == ["Prefers pnpm."]
    assert [model.sent.count("Prefers pnpm.") for model in models] == [2, 1, 1, 1]


def test_the_parts_of_one_message_do_not_crowd_out_the_others(folder):
    with Memory(folder, single_user=True, embedder=clustered) as memory:
        say(memory, "long", "\n\n".join(f"{n:0400} q1z" for n in range(1500)))
        say(memory, "filler", *[f"filler w{n}" for n in range(400)])
        for session in "abc":
            say(memory, session, f"{session} q1z")
        assert {hit.session for hit in memory.search("xxq1z", 4)} == {"long", "a", "b", "c"}
