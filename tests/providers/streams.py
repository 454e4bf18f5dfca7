"""A whole response as the events in which its provider streams it. Text comes in small pieces."""

import json


def _pieces(text):
    return [text[start : start + 4] for start in range(0, len(text), 4)]


def anthropic(response):
    opening = {**response, "content": [], "stop_reason": None}
    yield {"type": "message_start", "message": opening}
    for index, block in enumerate(response["content"]):
        empty, deltas = _anthropic_block(block)
        yield {"type": "content_block_start", "index": index, "content_block": {**block, **empty}}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": response["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": 1}}
    yield {"type": "message_stop"}


def _anthropic_block(block):
    if block["type"] == "tool_use":
        pieces = _pieces(json.dumps(block["input"]))
        return {"input": {}}, [{"type": "input_json_delta", "partial_json": p} for p in pieces]
    kind = block["type"]
    deltas = [{"type": f"{kind}_delta", kind: piece} for piece in _pieces(block[kind])]
    if kind == "text":
        return {"text": ""}, deltas
    signature = {"type": "signature_delta", "signature": block["signature"]}
    return {"thinking": "", "signature": ""}, [*deltas, signature]


def chat(response):
    def chunk(delta, finish_reason=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return {**response, "object": "chat.completion.chunk", "choices": [choice]}

    message = response["choices"][0]["message"]
    yield chunk({"role": "assistant"})
    for piece in _pieces(message["content"] or ""):
        yield chunk({"content": piece})
    for index, call in enumerate(message.get("tool_calls", [])):
        opening = {**call, "index": index, "function": {**call["function"], "arguments": ""}}
        yield chunk({"tool_calls": [opening]})
        for piece in _pieces(call["function"]["arguments"]):
            yield chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    yield chunk({}, "tool_calls" if "tool_calls" in message else "stop")


def encoded(api, response):
    """As server-sent events."""
    if api == "anthropic":
        return "".join(
            f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in anthropic(response)
        )
    assert api == "chat", f"The mock does not stream {api}."
    return "".join(f"data: {json.dumps(e)}\n\n" for e in chat(response)) + "data: [DONE]\n\n"
