"""Forgetting, what that will hide, and restoring."""

from itertools import groupby

from citemem.kit import after_cuts
from citemem_web.conversation import BRIEF, said
from citemem_web.pages import review
from citemem_web.pages.entry import revisions
from citemem_web.paging import Pager
from citemem_web.request import Page, Redirect, Visit


def preview(visit: Visit) -> Page | Redirect:
    entry = revisions(visit)[-1]
    if entry.ended:
        return Redirect(visit.to_entry(entry))
    other_words = visit.query.get("other_words", "")
    hidden = visit.within(entry.project).preview_forget(entry.id, other_words=other_words)
    by_message = [list(run) for _, run in groupby(hidden, lambda each: each.message.ref)]
    pager = Pager.of(visit, len(by_message), 25)
    messages = []
    for sentences in pager.cut(by_message):
        message = sentences[0].message
        spans = [after_cuts(each.span, message.cuts) for each in sentences]
        messages.append(said(visit, message, spans, room=BRIEF, focus=(spans[0][0], spans[-1][1])))
    values = {"entry": entry, "sentences": len(hidden), "messages": messages, "pager": pager}
    return Page("forgetting", values)


def forget(visit: Visit) -> Redirect:
    entry = revisions(visit)[-1]
    if not entry.ended:
        other_words = visit.form.get("other_words", "")
        visit.within(entry.project).forget(entry.id, other_words=other_words)
    return review.onward(visit, entry, "rejected")


def restore(visit: Visit) -> Redirect:
    """It may come back under another id, or as part of a fact that was saved again meanwhile."""
    entry = revisions(visit)[-1]
    memory = visit.within(entry.project)
    if entry.merged_into and visit.query.get("ended") != "merged":  # a second click
        entry = memory.get(entry.merged_into)
    elif entry.ended:
        entry = memory.restore(entry.id)
    return review.onward(visit, entry, "restored")
