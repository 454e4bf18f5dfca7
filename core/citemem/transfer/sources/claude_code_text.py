"""The text that Claude Code itself puts in prompts and in tools' results."""

import re

_REMINDER = r"(?s)<system-reminder>(?:(?!<system-reminder>).)*?</system-reminder>"
_INSERTED = (
    r"(?ms)^[ \t]*<(system-reminder|fork-boilerplate|ide_[a-z_]+|[a-z-]+-hook)>(?:.*?</\1>|.*)"
)
# Each release adds wrappers, so all in their style are taken for the program's, not a list of them.
_FROM_PROGRAM = (
    r"<(?:bash|command|local|task|teammate|agent|cross|system|user|mcp)[-_][a-z_-]+[ >]|<tick>"
    r"|\[Request interrupted|\[SYSTEM NOTIFICATION|Caveat: The messages below|\w+ hook feedback:"
    r"|This session is being continued from|Base directory for this skill:|Another Claude session"
    r"|Tool loaded\.\Z"
)
_COMMAND = r"(?s)<command-name>([^<]*)</command-name>.{0,500}?<command-args>(.*)"


def without_reminders(text: str) -> str:
    return re.sub(_REMINDER, "", text).rstrip() if "<system-reminder>" in text else text


def own_words(text: str) -> str:
    """A prompt without what Claude Code put in it. Empty if the program wrote all of it."""
    if "<" in text:
        text = re.sub(_INSERTED, "", without_reminders(text))
    text = text.strip()
    if text.startswith("<command-") and (command := re.search(_COMMAND, text[:100_000])):
        arguments = command[2].partition("</command-args>")[0].strip()
        return arguments and f"{command[1].strip()} {arguments}"
    return "" if re.match(_FROM_PROGRAM, text) else text
