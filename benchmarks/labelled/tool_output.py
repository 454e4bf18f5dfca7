"""Routine tool output, in the coding set's own vocabulary so that it competes with the evidence."""

import random
import re

SHAPES = {
    "pytest": ["tests/<area>/test_<thing>.py::test_<verb>_<thing> PASSED [<n>%]"],
    "files": ["services/<part>/<area>/<verb>_<thing>.py", "web/src/<area>/<thing>.tsx"],
    "pip": [
        "Collecting <package>==<n>.<n>",
        "  Using cached <package>-<n>.<n>-py3-none-any.whl (<n> kB)",
        "Requirement already satisfied: <package> in .venv/lib/python3/site-packages",
    ],
    "sql": [
        "ALTER TABLE <thing>s ADD CONSTRAINT fk_<hex> FOREIGN KEY (<thing>_id);",
        "CREATE INDEX ix_<thing>_<hex> ON <thing>s (<thing>_id);",
    ],
    "git": ["<hex> <verb> <thing> in <area>", "<hex> Merge branch fix/<area>-<thing>"],
    "docker": [
        "#<n> sha256:<hex><hex> <n>MB / <n>MB done",
        "#<n> [build <n>/99] COPY services/<part>/<area> /app/<area>",
    ],
    "log": [
        "INFO <part>.<area> request_id=<hex> <verb> <thing> status=200 duration=<n>ms",
        "DEBUG <part>.<area> connection pool checkout size=<n> timeout=<n>",
        "WARNING <part>.<area> retry <n> for <thing> <hex>",
    ],
    "npm": ["dist/assets/<thing>-<hex>.js <n> kB", "Progress: resolved <n>, reused <n>"],
    "k8s": [
        "<part>-<hex> 1/1 Running <n> <n>m",
        "Normal Pulled pod/<part>-<hex> Container image already present on machine",
    ],
    "tf": ["module.staging.aws_<cloud>.<area>: Refreshing state... [id=<hex>]"],
    "lint": ["services/<part>/<area>/<thing>.py:<n>:<n>: F401 `<package>` imported but unused"],
}
WORDS = {
    "area": "billing carriers auth labels tracking merchants webhooks customs exports",
    "thing": "invoice shipment token label address manifest refund merchant parcel rate email",
    "verb": "create update cancel list render validate retry expire search release",
    "part": "api worker",
    "package": "fastapi celery redis httpx sqlalchemy alembic pydantic stripe pandas boto3",
    "cloud": "db_instance security_group s3_bucket iam_role route53_record",
}


def lines(shape: str, count: int, chance: random.Random) -> str:
    def fill(slot: re.Match[str]) -> str:
        if slot[1] == "n":
            return str(chance.randrange(1, 99))
        if slot[1] == "hex":
            return f"{chance.getrandbits(32):08x}"
        return chance.choice(WORDS[slot[1]].split())

    return "\n".join(re.sub(r"<(\w+)>", fill, chance.choice(SHAPES[shape])) for _ in range(count))
