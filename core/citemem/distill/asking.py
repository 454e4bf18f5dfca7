"""What every pass does, whether it distils or tidies: asking the model, and keeping a record."""

import logging
from dataclasses import asdict, dataclass, field, replace
from typing import NamedTuple

from citemem import clock
from citemem.distill import completion, reply
from citemem.distill.completion import Completion
from citemem.errors import CutOff, InvalidInput, RedactError
from citemem.model.json_object import Json
from citemem.model.json_schema import Schema
from citemem.protocols.store import Changes
from citemem.redaction import Redactor
from citemem.reporting import Reporter
from citemem.text.measure import size, tokens, well_formed
from citemem.text.secrets import redact as mask_secrets

_MASKED_CHARS = 30_000
"""A text is masked well beyond the excerpt that is logged, so that no secret is cut in half."""


@dataclass(frozen=True)
class Pass:
    """One call of the model. With `at`, these are the fields of a line in the distillation log."""

    session: str
    """Empty for a pass that tidies. Its `start` and `end` count entries, not messages."""
    project: str | None
    start: int
    end: int
    bytes_in: int = 0
    bytes_out: int = 0
    changes: list[Json] = field(default_factory=list)
    """Each has `action`, `kind`, `id` and `rev`. Erasing the entry removes `id`."""
    refused: list[Json] = field(default_factory=list)
    """Each has a `reason`, and unless erased any `summary`, `quote` and `ids` of the proposal."""
    error: str | None = None
    """Why the pass failed. With none, and no changes, there was nothing to remember."""
    detail: str = ""
    """The start of the reply or exception behind an error, unless it was erased."""


class Answer(NamedTuple):
    record: Pass
    proposals: list[reply.Proposal]
    """Redacted, but for their `quote`."""
    cut_off: bool = False


def check_model(model: object) -> None:
    if not callable(model):
        raise InvalidInput("The model must be a function from the prompt's text to the reply's.")


def ask(model: Completion, prompt: str, schema: Schema, record: Pass, redact: Redactor) -> Answer:
    """Whatever goes wrong becomes the `error` of the record."""
    text, proposals, error, detail, cut_off = "", [], None, "", False
    try:
        answer = completion.ask(model, prompt, schema)
        text = well_formed(str(answer))
        proposals = reply.proposals(answer)
    except CutOff as cut:
        error, detail, cut_off = _cut_off_error(cut, text), text, True
    except reply.BadReply as bad:
        error, detail = str(bad), text
    except Exception as raised:
        error, detail = f"the model raised {type(raised).__name__}", str(raised)
    record = replace(record, bytes_in=size(prompt), bytes_out=size(text), error=error)
    try:
        record = replace(record, detail=log_excerpt(redact(detail[:_MASKED_CHARS])))
        return Answer(record, [_redacted(each, redact) for each in proposals], cut_off)
    except RedactError as failure:
        return Answer(replace(record, error=f"your redact function {failure.fault}"), [])


def log_excerpt(text: str) -> str:
    return mask_secrets(well_formed(text[:_MASKED_CHARS]))[:300]


def add_to_log(changes: Changes, done: Pass) -> None:
    changes.passes.append({"at": clock.iso(clock.now()), **asdict(done)})


def announce(done: Pass, report: Reporter) -> None:
    """Tells the logger and `on_event` of a pass that has been stored."""
    if done.error:
        work = f"Distilling session {done.session}" if done.session else "Tidying"
        logging.getLogger("citemem").warning("%s failed: %s", work, done.error)
    for refusal in done.refused:
        report.refusal("pass", refusal["reason"])
    report.distilled(
        changes=len(done.changes),
        refused=len(done.refused),
        bytes_in=done.bytes_in,
        bytes_out=done.bytes_out,
        error=done.error,
    )


def _redacted(proposal: reply.Proposal, redact: Redactor) -> reply.Proposal:
    summary, body = redact(proposal.summary), redact(proposal.body)
    # In a name like "ada-example-com", a pattern no longer finds what it took from the summary.
    is_safe = summary == proposal.summary and redact(proposal.name) == proposal.name
    return proposal._replace(
        summary=summary,
        body=body,
        keywords=redact.value(proposal.keywords),
        name=proposal.name if is_safe or proposal.action != "add" else "",
        redacted_quote=redact(proposal.quote),
    )


def _cut_off_error(cut: CutOff, text: str) -> str:
    if cut.max_tokens:
        where = f"at the model's output cap of {cut.max_tokens:,} tokens"
    elif text:
        where = f"after about {tokens(text):,.0f} tokens, probably at the model's output cap"
    else:
        where = "at the model's output cap"
    return f"the reply was cut off {where}; raise its max_tokens"
