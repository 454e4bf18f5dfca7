"""Replies as real models give them: with reasoning, cut off at a cap, or held to a schema."""

import json
import re

import jsonschema
import pytest

from citemem import CutOff
from citemem.kit import raise_if_cut_off
from tests.talk import assistant, note, user

SAID = "I always use pnpm"
ANSWER = json.dumps({"entries": [note("Always uses pnpm", SAID)]})
DRAFT = json.dumps({"entries": [note("A draft", SAID)]})
NOTHING = '{"entries": []}'
MARKERS = [
    ("<think>", "</think>"),
    ("<Thinking>", "</Thinking>"),
    ("<reasoning>", "</reasoning>"),
    ("<thought>", "</thought>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<seed:think>", "</seed:think>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("<|channel>thought\n", "<channel|>"),
]


def distil(memory, reply, said=SAID):
    memory.log("s", [user(said)])
    return memory.distill(lambda request: reply)


def stored(memory):
    return [entry.heading for entry in memory.entries()]


@pytest.mark.parametrize(("opener", "closer"), MARKERS)
def test_only_the_answer_is_read_whatever_marks_the_reasoning(memory, opener, closer):
    thought = f'Maybe {DRAFT}, or {{"entries": [{{"quote": "I alw'
    shapes = [
        f"{opener}{thought}{closer}{ANSWER}",
        f"{thought}\n{closer}\n\n```json\n{ANSWER}\n```",
        f"Sure.\n{opener}{DRAFT}{closer}\n{opener}{NOTHING}{closer}{ANSWER}",
        f"{ANSWER}\n{opener}Or else {DRAFT}{closer}",
    ]
    for number, reply in enumerate(shapes):
        mine = memory.scoped(user=f"user-{number}")
        [done] = distil(mine, reply)
        assert (done.error, done.refused, stored(mine)) == (None, [], ["Always uses pnpm"])


@pytest.mark.parametrize("opener", [*(opener for opener, _ in MARKERS), "Let me see. "])
def test_a_reply_that_stops_inside_its_reasoning_is_a_failed_pass(memory, opener):
    [done] = distil(memory, f"{opener}It could be {NOTHING} but wait, the user")
    assert "cut off" in done.error and memory.undistilled() == ["s"]


def test_of_reasoning_with_no_markers_the_last_answer_counts(memory):
    distil(memory, f"First try:\n{DRAFT}\nBetter:\n{ANSWER}\nSo it is not {NOTHING}.")
    assert stored(memory) == ["Always uses pnpm"]


@pytest.mark.parametrize("tag", ["<think>", "</think>", "[THINK]", "<think> and </think>"])
def test_a_marker_that_the_answer_quotes_is_text(memory, tag):
    said = f"Always strip {tag} from my logs"
    distil(memory, "<think>Hm.</think>" + json.dumps({"entries": [note(said, said)]}), said)
    assert stored(memory) == [said]


def capped(cap, says_so):
    """A model that notes every parcel, within `cap` tokens."""

    def model(request):
        model.requests.append(request)
        new = request.partition("New messages:")[2]
        quotes = re.findall(r"Parcel p\d+ always goes to the depot", new)
        reply = json.dumps({"entries": [note(quote, quote) for quote in quotes]})
        if says_so and len(reply) > cap * 4:
            raise CutOff(cap)
        return reply[: cap * 4]

    model.requests = []
    return model


@pytest.mark.parametrize("says_so", [True, False])
@pytest.mark.parametrize("in_one_message", [True, False])
def test_a_small_output_cap_gives_smaller_windows_and_an_error_that_names_it(
    memory, says_so, in_one_message
):
    parcels = [f"Parcel p{number} always goes to the depot." for number in range(60)]
    memory.log("s", [user(text) for text in ([" ".join(parcels)] if in_one_message else parcels)])

    passes = memory.distill(model := capped(512, says_so))

    assert "512 tokens" in passes[0].error and "cap" in passes[0].error
    assert len(model.requests[1]) < len(model.requests[0])
    assert {text.rstrip(".") for text in stored(memory)} == {text[:-1] for text in parcels}
    assert memory.undistilled() == memory.problems() == [] and len(passes) < 20


def test_the_window_grows_again_after_a_dense_stretch(memory):
    memory.log("s", [user(f"Parcel p{number} always goes to the depot.") for number in range(30)])
    memory.log("s", [assistant(f"Nothing much in part {n}. " * 20) for n in range(300)])
    assert len(memory.distill(capped(512, says_so=True))) < 30


def test_a_cap_that_no_window_fits_fails_once_and_keeps_the_messages(memory):
    memory.log("s", [user(f"Parcel p{number} always goes to the depot.") for number in range(200)])
    passes = memory.distill(capped(10, says_so=True))
    assert len(passes) < 10 and all("cap of 10 tokens" in done.error for done in passes)
    assert memory.undistilled() == ["s"] and "last 1 distillation" in str(memory.problems())


@pytest.mark.parametrize(
    "details",
    [
        {"finish_reason": "length"},
        {"choices": [{"finish_reason": "length"}]},
        {"finish_reason": "FinishReason.MAX_TOKENS"},
        {"stop_reason": "max_tokens"},
        {"stopReason": "max_tokens"},
        {"done_reason": "length"},
        {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}},
    ],
)
def test_each_providers_word_for_its_cap_is_known(details):
    raise_if_cut_off({"finish_reason": "stop", "stop_reason": None, "incomplete_details": None})
    with pytest.raises(CutOff):
        raise_if_cut_off(details)


def test_a_model_that_takes_a_schema_gets_one_and_its_filler_is_harmless(memory):
    memory.record("Pin the locale", "Set LANG.", outcome="success")
    memory.log("s", [user(f"{SAID}. Do pin the locale.")])
    filler = {"ids": [], "name": "", "body": "", "keywords": [], "outcome": "unknown"}
    added = {"quote": SAID, "summary": "Always uses pnpm", "action": "add", "type": "user"}
    updated = {"quote": "pin the locale", "summary": "", "action": "update", "type": "lesson"}
    reply = {"entries": [filler | added, filler | updated | {"ids": ["memory-1"]}]}

    def model(request, reply_schema=None):
        jsonschema.validate(reply, reply_schema)
        return json.dumps(reply)

    [done] = memory.distill(model)

    assert [change["action"] for change in done.changes] == ["add", "update"]
    assert memory.get("memory-1").outcome == "success"


def test_a_provider_that_refuses_the_schema_is_asked_without_it(memory):
    def model(request, reply_schema=None):
        if reply_schema:
            raise ValueError("400: response_format is not supported")
        return ANSWER

    memory.log("s", [user(SAID)])
    assert [done.error for done in memory.distill(model)] == [None]
    assert stored(memory) == ["Always uses pnpm"]


def test_an_update_that_names_no_entry_is_an_addition(memory):
    distil(memory, json.dumps({"entries": [{"quote": SAID, "action": "update", "type": "user"}]}))
    assert stored(memory) == [SAID]
