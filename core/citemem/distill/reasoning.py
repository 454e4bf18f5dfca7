"""Telling a model's answer from the reasoning that it wrote around it."""

import re

from citemem.errors import CutOff

_NAME = r"(?:\w{1,12}:)?(?:think(?:ing)?|thoughts?|reason(?:ing)?|reflection|scratchpad|analysis)"
_OPENERS = [
    rf"[<\[◁]{_NAME}(?: [^<>\n]{{0,80}})?[>\]▷]",  # <think>, <seed:think>, [THINK], ◁think▷
    r"<\|(?:begin_of_thought|start_thinking)\|>",
    r"<\|channel\|?>(?:analysis|thought)",
]
_CLOSERS = [
    rf"[<\[◁]/{_NAME}\s?[>\]▷]",
    r"<\|(?:end_of_thought|end_thinking)\|>",
    r"<\|channel\|>final|<channel\|>|assistantfinal",
]
# A string in JSON is matched too, so that a marker which the answer merely quotes is passed over.
_JSON_STRING = r'[:,\[]\s{0,20}"(?:[^"\\\n]|\\.)*+"(?=\s{0,20}[,}\]])'
_MARKER = re.compile(
    f"{_JSON_STRING}|(?P<opener>{'|'.join(_OPENERS)})|(?P<closer>{'|'.join(_CLOSERS)})", re.I
)


def without_reasoning(reply: str) -> str:
    """Raises `CutOff` if the reply ends inside its reasoning."""
    kept: list[str] = []
    start, reasoning = 0, False
    for marker in _MARKER.finditer(reply):
        if marker["opener"] and not reasoning:
            kept.append(reply[start : marker.start()])
            reasoning = True
        elif marker["closer"]:
            if not reasoning:  # the chat template put the opener in the prompt
                kept.clear()
            start, reasoning = marker.end(), False
    if reasoning:
        raise CutOff
    return "\n".join([*kept, reply[start:]])
