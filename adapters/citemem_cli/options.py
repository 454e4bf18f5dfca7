"""Arguments and options that several commands take."""

from typing import Annotated

from typer import Argument, Option

AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask first.")]
Id = Annotated[str, Argument(metavar="ID", help="A fact's or lesson's id, or a note's name.")]
Limit = Annotated[int, Option("--limit", "-n", metavar="N", min=1, help="At most this many.")]
AnyLimit = Annotated[
    int | None, Option("--limit", "-n", metavar="N", min=1, help="Only the newest N.")
]
