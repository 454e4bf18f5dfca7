"""Distilling through each framework's real clients: structured output, and the output cap."""

import json
from functools import partial

import pytest

from citemem_langchain.distiller import distiller as langchain
from citemem_llamaindex.distiller import distiller as llamaindex
from tests.providers import loops
from tests.providers.mock import require
from tests.talk import note, user

SAID = "I always write {braces} in pnpm scripts"
REPLY = json.dumps({"entries": [note(SAID, SAID)]})
MODELS = {
    "langchain_chat": (langchain, partial(loops.chat_openai, use_responses_api=False), "chat"),
    "langchain_responses": (
        langchain,
        partial(loops.chat_openai, use_responses_api=True),
        "responses",
    ),
    "langchain_anthropic": (langchain, loops.chat_anthropic, "anthropic"),
    "langchain_gemini": (langchain, loops.chat_gemini, "gemini"),
    "llamaindex_openai": (llamaindex, loops.llama_openai, "chat"),
    "llamaindex_anthropic": (llamaindex, loops.llama_anthropic, "anthropic"),
    "llamaindex_gemini": (llamaindex, loops.llama_gemini, "gemini"),
}
AT_THE_CAP = {
    '"finish_reason": "stop"': '"finish_reason": "length"',
    '"stop_reason": "end_turn"': '"stop_reason": "max_tokens"',
    '"finishReason": "STOP"': '"finishReason": "MAX_TOKENS"',
    '"status": "completed", "output"': '"status": "incomplete", '
    '"incomplete_details": {"reason": "max_output_tokens"}, "output"',
}


@pytest.fixture(params=MODELS)
def distil(request, provider, memory, monkeypatch):
    """Returns the one pass, and for each request whether it had the reply's schema."""
    distiller, model, api = MODELS[request.param]
    answer = getattr(provider, api)
    # LlamaIndex calls this as a TypedDict, which newer versions of the client made a union.
    monkeypatch.setattr("llama_index.llms.anthropic.utils.BetaMessageParam", dict)

    def run(reply, *, takes_schema=True, capped=False):
        had_schema = []

        def serve(body):
            had_schema.append('"contradict", "merge"]' in json.dumps(body))
            require(takes_schema or not had_schema[-1], "Structured output is not supported")
            require("additional_properties" not in json.dumps(body), "Unknown name")
            provider.script.append(reply)
            response = json.dumps(answer(body))
            for whole, cut in AT_THE_CAP.items() if capped else ():
                response = response.replace(whole, cut)
            return json.loads(response)

        monkeypatch.setattr(provider, api, serve)
        memory.log("s", [user(SAID)])
        [done] = memory.distill(distiller(model(provider.url)))
        return done, had_schema

    return run


def test_the_reply_is_held_to_its_schema(distil, provider):
    done, had_schema = distil(REPLY)
    assert (done.error, len(done.changes), had_schema) == (None, 1, [True])
    assert SAID in provider.sent[0].text


def test_a_model_that_refuses_a_schema_still_distils(distil):
    done, had_schema = distil(REPLY, takes_schema=False)
    assert (done.error, len(done.changes), had_schema) == (None, 1, [True, False])


def test_a_cap_that_reasoning_used_up_is_named(distil, memory):
    done, _ = distil(" ", capped=True)
    assert "output cap" in done.error and memory.undistilled() == ["s"]
