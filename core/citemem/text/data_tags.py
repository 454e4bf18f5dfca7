"""The tags that mark stored text as data when a model reads it."""

import re

_NAMES = "facts|notes|recall|update|last-session|data"
_TAG = re.compile(rf"(?i)[<＜](?=\s{{0,20}}/?\s{{0,20}}memory[\s_-]?(?:{_NAMES}))")
_FRAME = re.compile(
    rf"\s{{0,4}}<memory-({_NAMES})>\n(?>(?:(?!</?memory-(?:{_NAMES})>).)*)</memory-\1>", re.DOTALL
)


def tagged(name: str, body: str) -> str:
    """The body in a frame. It must have been through `escape_tags`."""
    return f"<memory-{name}>\n{body}\n</memory-{name}>"


def escape_tags(text: str) -> str:
    """The text, unable to open or close a frame."""
    return _TAG.sub("&lt;", text) if "<" in text or "＜" in text else text


def without_tagged(text: str) -> str:
    """What is left when a host hands back a message that memory was injected into."""
    if "<memory-" not in text:
        return text
    rest = _FRAME.sub("", text)
    return rest if rest == text else rest.strip("\n")
