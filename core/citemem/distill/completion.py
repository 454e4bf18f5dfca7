"""The model that distils, and the two things that it may do beyond turning text into text."""

import inspect
import logging
from collections.abc import Callable
from functools import partial

from citemem.errors import CutOff
from citemem.model.json_schema import Schema
from citemem.transcripts.providers import fields_of

Completion = Callable[[str], str]
"""A prompt's text in, the reply's text out.

If it has a `reply_schema` parameter, that is given the reply's JSON Schema, for structured output.
It may raise `CutOff` when the provider says that the reply reached its output cap, or return a
framework's own reply, whose text and stop reason are then read.
"""

_STOP_FIELDS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "reason")
_CAP_REASONS = ("length", "max_tokens", "max_output_tokens")


def ask(model: Completion, prompt: str, schema: Schema) -> object:
    """The model's reply, which is not yet known to be text."""
    if _takes_schema(model):
        structured: Callable[..., str] = model
        try:
            return _text_of(structured(prompt, reply_schema=schema))
        except CutOff:
            raise
        except Exception as error:
            # Many models and gateways refuse a schema, each with an error of its own.
            log = logging.getLogger("citemem")
            log.info("Structured output failed (%s), so plain text is asked for.", type(error))
            return _plain_reply(partial(structured, reply_schema=None), prompt)
    return _plain_reply(model, prompt)


def _plain_reply(model: Completion, prompt: str) -> object:
    try:
        return _text_of(model(prompt))
    except RuntimeError as error:
        if "MAX_TOKENS" in str(error):  # Some clients of Gemini report the cap only so.
            raise CutOff from error
        raise


def _text_of(reply: object) -> object:
    name = next((name for name in ("output_text", "text") if hasattr(reply, name)), None)
    if name is None:
        return reply
    fields = fields_of(reply)
    # A reply that was cut off is exactly as long as the cap.
    usage = fields_of(fields.get("usage_metadata") or fields.get("usage"))
    raise_if_cut_off(fields.get("response_metadata") or reply, usage.get("output_tokens"))
    return str(getattr(reply, name) or "")


def raise_if_cut_off(response: object, max_tokens: int | None = None) -> None:
    """Raises `CutOff` if a provider's response, or its metadata, says that the cap was reached."""
    fields = fields_of(response)
    first_reply = (fields.get("choices") or fields.get("candidates") or [fields])[0]
    details = fields_of(fields.get("incomplete_details") or first_reply)
    for name in _STOP_FIELDS:
        # Gemini's reason is an enum, which prints as "FinishReason.MAX_TOKENS".
        if str(details.get(name)).rpartition(".")[2].lower() in _CAP_REASONS:
            raise CutOff(max_tokens if max_tokens and max_tokens > 0 else None)


def _takes_schema(model: Completion) -> bool:
    try:
        return "reply_schema" in inspect.signature(model).parameters
    except ValueError:  # a function written in C may have no signature
        return False
