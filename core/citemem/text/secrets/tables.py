"""Secrets in the column that a label heads: of a printed table, a CSV file or an SQL `INSERT`."""

import re
from collections.abc import Iterable, Iterator

from citemem.text.secrets.labels import Announces, Label
from citemem.text.secrets.values import Span, compiled, is_chosen, is_generated

_LONGEST_ROW = 1000
_MOST_COLUMNS = 40
_INSERTED = r"[^()\n]{0,300}\)\s{0,20}(?i:values)\s{0,20}\((?P<row>[^\n]{1,1000}?)\)"
_KUBERNETES_SECRET = r"""
    kind:\ Secret\b.{0,1000}?\n\ *(?:stringData|data):\ *\n(?P<rows>(?:\ +[\w.-]+:\ [^\n]+\n?)+)
"""


def find(text: str, labels: Iterable[Label]) -> Iterator[Span]:
    done: dict[tuple[str, int], int] = {}
    """For each separator and column, how far the text has been read."""
    for label in labels:
        if label.announces > Announces.PASSWORD:
            continue
        is_secret = is_chosen if label.announces == Announces.PASSWORD else is_generated
        for start, end in _column(text, label, done):
            if is_secret(text[start:end]):
                yield start, end
    if "kind: Secret" in text:
        for secret in compiled(_KUBERNETES_SECRET).finditer(text):
            for value in re.finditer(r""": ["']?([^\s"']+)""", secret["rows"]):
                if is_chosen(value[1]):
                    yield secret.start("rows") + value.start(1), secret.start("rows") + value.end(1)


def _column(text: str, label: Label, done: dict[tuple[str, int], int]) -> Iterator[Span]:
    before = text[max(label.start - _LONGEST_ROW, 0) : label.start].rpartition("\n")[2]
    if inserted := compiled(_INSERTED).match(text, label.end):
        column = before.rpartition("(")[2].count(",")
        yield from _cells(inserted["row"], inserted.start("row"), ",")[column : column + 1]
        return
    after = text[label.end : label.end + _LONGEST_ROW].partition("\n")[0]
    separator = next((each for each in "|\t,;" if each in before + after), None)
    if separator is None or after.split(separator)[0].strip(' *"\r'):
        return
    column, columns = before.count(separator), (before + after).count(separator) + 1
    start = label.end + len(after) + 1
    if columns > _MOST_COLUMNS or start < done.get((separator, column), 0):
        return
    while start < len(text):
        row = text[start : start + _LONGEST_ROW].partition("\n")[0]
        is_rule = row and not row.strip("-+|=: \r")
        cells = _cells(row, start, separator)
        if len(cells) != columns and not is_rule:
            break
        if not is_rule:
            yield cells[column]
        done[separator, column] = start = start + len(row) + 1


def _cells(row: str, start: int, separator: str) -> list[Span]:
    """Where each cell's value stands, without the spaces and quotes around it."""
    spans = []
    for cell in row.split(separator):
        value = cell.strip(" \r\"'`")
        first = start + cell.find(value)
        spans.append((first, first + len(value)))
        start += len(cell) + 1
    return spans
