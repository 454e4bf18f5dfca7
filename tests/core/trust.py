"""Short ways to make a model's calls, and to read what they lead to."""

import re


def undated(text):
    return re.sub(r" \(\d{4}-\d\d-\d\d\)$", "", text, flags=re.MULTILINE)
