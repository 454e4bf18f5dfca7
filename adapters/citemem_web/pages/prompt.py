"""What the agent would see."""

import json
from dataclasses import astuple

from citemem_web.request import Page, Visit

_BUDGETS = {"max_bytes": "Facts", "max_index_tokens": "Note index", "max_recall_bytes": "Recall"}


def show(visit: Visit) -> Page:
    # No agent sees every project at once, so "all projects" shows an agent that has none.
    memory, message = visit.within(visit.project), visit.form.get("message", "")
    made = memory.prompt(message)
    budgets = [(_BUDGETS[each.setting], *astuple(each)) for each in memory.budgets(made)]
    tools = [
        (tool, json.dumps(tool.parameters, indent=2, ensure_ascii=False)) for tool in memory.tools()
    ]
    return Page("prompt", {"message": message, "prompt": made, "budgets": budgets, "tools": tools})
