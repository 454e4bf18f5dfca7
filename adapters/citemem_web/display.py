"""The templates, and how times, numbers and names are written in them."""

import json
import re
from collections.abc import Iterable
from datetime import datetime, tzinfo
from functools import partial
from pathlib import Path

import jinja2

from citemem.kit import local_time


def templates(zone: tzinfo | None) -> jinja2.Environment:
    """Times are on the user's clock, as a model is shown them."""

    def day(time: datetime) -> str:
        local = local_time(time, zone)
        return f"{local.day} {local:%b %Y}"

    def minute(time: datetime) -> str:
        return f"{day(time)}, {local_time(time, zone):%H:%M}"

    made = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.filters |= {"day": day, "minute": minute, "counted": _counted, "ending": _ending}
    made.filters |= {"number": "{:,}".format, "json": partial(json.dumps, ensure_ascii=False)}
    return made


def _counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def _ending(path: str, among: Iterable[str]) -> str:
    """The fewest last parts of a project's name that tell it from the others."""
    others = [f"/{other}" for other in among if other != path]
    starts = reversed([slash.start() for slash in re.finditer(r"[/\\](?=.)", path)])
    telling = (at for at in starts if not any(other.endswith(path[at:]) for other in others))
    return path[next(telling, -1) + 1 :]
