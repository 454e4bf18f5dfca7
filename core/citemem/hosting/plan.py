"""What memory adds to a request, for an adapter to put into its host's own messages."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, Literal

from citemem.transcripts.history import History
from citemem.transcripts.providers import fields_of, is_reasoning
from citemem.transcripts.shown import Item
from citemem.transcripts.tool_calls import ToolCalls

Placement = Literal["system", "message", "user"]
"""Where the profile goes: in the system prompt, or with a user's message. With `user`, the
guidance goes there too."""
_CLEARED = "[Removed, because something has been forgotten since. Ask memory again if need be.]"
_REFUSED = "[Removed, because it was not from this user.]"


@dataclass(frozen=True)
class Step:
    """For a host that keeps in its own history whatever it is given."""

    guidance: str = ""
    profile: str = ""
    """As it was at the session's first step."""
    update: str = ""
    """What has changed in memory since the last step."""
    recall: str = ""
    stale: bool = False
    """Whether something that the session was shown is forgotten or erased. An update said so."""
    is_first: bool = False
    """Whether the session has not been given `system` yet."""

    @property
    def system(self) -> str:
        return joined(self.guidance, self.profile)

    @property
    def text(self) -> str:
        """All that is new. It goes with the newest message, and stays there."""
        return joined(self.update, self.recall)


@dataclass
class Edit:
    """What to do to one message."""

    text: str = ""
    """To add to it."""
    drop_reasoning: bool = False
    """Whether the model's reasoning in it must go, because something before it has changed."""
    stale_results: list[str] = field(default_factory=list)
    """Results of memory's tools in it, which may hold what has been forgotten since."""
    drop_content: bool = False
    """Whether `text` is to be all of it."""

    def keeps(self, block: object) -> bool:
        return not self.drop_content and not (self.drop_reasoning and is_reasoning(block))

    def apply(self, content: Any) -> Any:
        """An edited copy of a message's content, which is text or a list of blocks."""
        if self.drop_content:
            return self.text
        if self.stale_results:
            content = self.cleared(content)
        if isinstance(content, list) and not all(map(self.keeps, content)):
            # A provider refuses a message with no content.
            content = [_without_id(b) for b in content if self.keeps(b)] or "…"
        return _with_text(content, self.text) if self.text else content

    def cleared(self, content: Any) -> Any:
        """Text, or blocks that hold text, without the stale results."""
        if isinstance(content, list):
            return [self.cleared(block) for block in content]
        if isinstance(content, dict):
            return content | {
                k: self.cleared(content[k]) for k in ("text", "content") if k in content
            }
        for result in self.stale_results if isinstance(content, str) else ():
            content = content.replace(result, _CLEARED)
        return content


@dataclass(frozen=True)
class Plan:
    """For a host that sends its plain history at each step."""

    system: str = ""
    """To add to the end of the system prompt."""
    edits: dict[int, Edit] = field(default_factory=dict)
    """By the position of the message."""

    def without(self, refused: list[int]) -> "Plan":
        """With a notice in the place of each of these messages, so that no other one moves."""
        edits = dict(self.edits)
        for position in refused:
            added = edits.get(position, Edit()).text
            edits[position] = Edit(joined(_REFUSED, added), drop_content=True)
        return Plan(self.system, edits)

    def system_prompt(self, content: Any) -> Any:
        """The host's own system prompt, as text or blocks, and then memory's."""
        if not isinstance(content, list):
            return joined(content, self.system)
        return [*content, _text_block(content, self.system)] if self.system else content


def planned(
    items: list[Item],
    history: History,
    guidance: str,
    placement: Placement,
    calls: ToolCalls,
) -> Plan:
    """`items` are those of this history's request."""
    opening = [guidance, items[0].text]
    in_system = {"system": 2, "message": 1, "user": 0}[placement] if history.questions else 2
    edits: dict[int, Edit] = defaultdict(Edit)
    for item in items:
        position = item.anchor.position if item.anchor else 0
        if text := joined(*opening[in_system:]) if item.kind == "profile" else item.text:
            edits[position].text = joined(edits[position].text, text)
        if item.kind != "rebuilt":
            continue
        cleared = history.own_results(calls) if item.clears_results else {}
        for at, results in cleared.items():
            if at < position:
                edits[at].stale_results = [result.text for result in results if result.text]
        for at in range(min([item.first_change, *cleared]), position):
            if history.messages[at].speaker == "assistant":
                edits[at].drop_reasoning = True
    return Plan(joined(*opening[:in_system]), dict(edits))


def joined(*texts: str | None) -> str:
    return "\n\n".join(filter(None, texts))


def _without_id(block: Any) -> Any:
    """OpenAI's Responses API looks up an item by its id, and then insists on its reasoning."""
    if not isinstance(block, dict):
        return block
    is_item = block.get("type") in ("text", "function_call")
    kept = {key: value for key, value in block.items() if not (is_item and key == "id")}
    return {**kept, "extras": {}} if "item_id" in kept.get("extras", ()) else kept


def _with_text(content: Any, text: str) -> Any:
    if not isinstance(content, list):
        return joined(content, text)
    last = fields_of(content[-1]) if content else {}
    if last.get("type") == "tool_result":  # Text beside a result would start a new user turn.
        return [*content[:-1], {**last, "content": _with_text(last.get("content"), text)}]
    # To mark it for the cache, hosts turn the newest message's text into one block, and later back.
    if len(content) == 1 and last.get("type") in ("text", "input_text"):
        return [{**last, "text": joined(last["text"], text)}]
    return [*content, _text_block(content, text)]


def _text_block(beside: list[Any], text: str) -> dict[str, str]:
    """OpenAI's Responses API has its own name for one."""
    kinds = {str(fields_of(block).get("type")) for block in beside}
    is_responses = not kinds.isdisjoint(("input_text", "input_image", "input_file"))
    return {"type": "input_text" if is_responses else "text", "text": text}
