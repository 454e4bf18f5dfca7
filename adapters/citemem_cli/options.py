"""Options that several commands take."""

from click import IntRange, option

as_json = option("--json", "as_json", is_flag=True, help="Print JSON.")
yes = option("--yes", "-y", is_flag=True, help="Do not ask first.")
newest = option("--limit", "-n", metavar="N", type=IntRange(1), help="Only the newest N.")
