"""Asking the user about a call, by elicitation, where nothing else shows that it is their wish."""

import json
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from typing import Any

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from citemem import Error, Memory
from citemem.kit import one_line, redact

Context = ServerRequestContext[Any]

_NO_FIELDS = {"type": "object", "properties": {}}
"""The client's own Accept and Decline are the whole answer."""


def can_ask(context: Context) -> bool:
    capabilities = context.session.client_capabilities
    modes = capabilities.elicitation if capabilities else None
    # A client from before there were modes names none, and means forms.
    return modes is not None and (modes.form is not None or modes.url is None)


def question(memory: Memory, arguments: Mapping[str, Any]) -> str:
    """All that the call would store, and the entry that it would change."""
    lines = ["The assistant wants to change your long-term memory. Is this your own wish?"]
    for name, value in arguments.items():
        if value and name != "quote":  # the quote is the model's claim, and would only persuade
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            lines.append(f"{name}: {text}")
    with suppress(Error):
        if isinstance(id := arguments.get("id"), str):
            lines.append(f"This entry now reads: {memory.get(id).heading}")
    return "\n".join(one_line(redact(line)) for line in lines)


async def ask(
    context: Context, params: types.CallToolRequestParams, message: str
) -> bool | types.InputRequiredResult:
    """The user's answer. The newer protocol instead has the client repeat the call with it."""
    if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
        form = types.ElicitRequestFormParams(message=message, requested_schema=_NO_FIELDS)
        return types.InputRequiredResult(
            input_requests={_key(params): types.ElicitRequest(params=form)}
        )
    try:
        result = await context.session.elicit_form(message, _NO_FIELDS, context.request_id)
    except MCPError:
        return False
    return result.action == "accept"


def answer_in(params: types.CallToolRequestParams) -> bool | None:
    """The answer that came with a repeated call, or None if this call was not asked about."""
    answer = (params.input_responses or {}).get(_key(params))
    return answer.action == "accept" if isinstance(answer, types.ElicitResult) else None


def _key(params: types.CallToolRequestParams) -> str:
    """An answer holds only for the very call that it was about."""
    call = json.dumps([params.name, params.arguments], sort_keys=True)
    return "approve-" + sha256(call.encode()).hexdigest()[:16]
