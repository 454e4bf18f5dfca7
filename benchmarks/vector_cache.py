"""Embeds each text once for all systems, in the loads that are not timed."""

import sqlite3
from collections.abc import Callable
from typing import Any

import numpy as np


def cached(embed: Callable[[list[str]], Any], path: str) -> Callable[[list[str]], Any]:
    cache = sqlite3.connect(path, timeout=600, check_same_thread=False)
    cache.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
        "CREATE TABLE IF NOT EXISTS vectors (text PRIMARY KEY, vector)"
    )

    def vector(text: str) -> np.ndarray:
        if row := cache.execute("SELECT vector FROM vectors WHERE text = ?", [text]).fetchone():
            return np.frombuffer(row[0], np.float32)
        made = np.array(embed([text])[0], np.float32)
        made /= np.linalg.norm(made)
        with cache:
            cache.execute("REPLACE INTO vectors VALUES (?, ?)", [text, made.tobytes()])
        return made

    return lambda texts: [vector(text).tolist() for text in texts]
