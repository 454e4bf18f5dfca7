"""What the agent would see."""

import json
from dataclasses import astuple

from citemem_web.request import Page, Redirect, Visit

_BUDGETS = {"max_bytes": "Facts", "max_index_tokens": "Note index", "max_recall_bytes": "Recall"}


def show(visit: Visit) -> Page:
    # No agent sees every project at once, so "all projects" shows an agent that has none.
    memory = visit.within(visit.project)
    message = visit.site.messages.get(visit.query.get("message", ""), "")
    made = memory.prompt(message)
    budgets = [(_BUDGETS[each.setting], *astuple(each)) for each in memory.budgets(made)]
    tools = [
        (tool, json.dumps(tool.parameters, indent=2, ensure_ascii=False)) for tool in memory.tools()
    ]
    return Page("prompt", {"message": message, "prompt": made, "budgets": budgets, "tools": tools})


def submit(visit: Visit) -> Redirect:
    """The page gets a URL, so that Back, a reload or another project shows the same message."""
    key = visit.site.messages.keep(visit.form.get("message", ""))
    return Redirect(visit.link("prompt", message=key))
