"""Telling from a tool's output that it failed, since few hosts say so in any other way."""

import re

_END_CHARS = 2000
_LOOKS_ONLY = r"(?i)read|view|grep|glob|search|find|list|fetch|todo"
_SIGNS = [
    r"(?i:exit(?:ed with| ?code| status)\D{0,12}[1-9])",
    r"\b(?:ERROR|ERR!|FAIL|FAILED|FAILURE|FATAL|Traceback)(?!\w)",
    r"(?i:(?:error|exception|fatal|panic|failed)(?:\[\w+\]| [A-Z]+\d+)?[:>])",
    r"(?i:\b(?:not found|no such file|permission denied|connection refused|timed out)\b)",
    r"错误|失败|エラー",
]
# Source code mentions errors too, but in strings and comments.
_BEFORE_A_SIGN = r'(?:(?!//|/\*)[^"`]){0,120}?'
_JSON_ERROR = r'\W{0,20}error":\s?["{]'
_DIAGNOSTIC = r"\S{1,200}:\d+:\d+: "
_FAILURE_LINE = f"{_BEFORE_A_SIGN}(?:{'|'.join(_SIGNS)})|{_JSON_ERROR}|{_DIAGNOSTIC}"


def only_looks(tool: str | None) -> bool:
    """Whether the tool's name says that it reads, and changes nothing."""
    return bool(re.search(_LOOKS_ONLY, tool or ""))


def failure_lines(tool: str | None, lines: list[str]) -> list[int]:
    """The positions of the lines that report a failure."""
    # A file or a page can hold anything. If reading it failed, the first line says so.
    searched, pattern = lines[:1] if only_looks(tool) else lines, re.compile(_FAILURE_LINE)
    return [number for number, line in enumerate(searched) if pattern.match(line)]


def has_failed(tool: str | None, output: str) -> bool:
    """Quick even for long output, of which it reads the two ends."""
    lines = output[:_END_CHARS].strip().splitlines()
    return bool(failure_lines(tool, lines + output[_END_CHARS:][-_END_CHARS:].splitlines()))
