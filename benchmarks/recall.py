"""Prints citemem's recall beside plain BM25's: python -m benchmarks.recall [DATA]"""

import argparse
from functools import partial
from pathlib import Path

from benchmarks import labelled, quality
from benchmarks.conversations import Json
from benchmarks.systems import open_system


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, help="a folder, or LoCoMo's locomo10.json")
    parser.add_argument("--embedder", help="a model's name or folder")
    parser.add_argument("--misses", action="store_true", help="list what citemem got wrong")
    options = parser.parse_args(arguments)
    openers = {
        "BM25": partial(open_system, "bm25"),
        "citemem": partial(open_system, "citemem", model=options.embedder),
    }
    for name, conversations in quality.sets(options.data).items():
        for title, opener in openers.items():
            answers = [quality.answer(opener, conversation) for conversation in conversations]
            print(f"{name:8} {title:8}", _line(quality.score(conversations, answers)), flush=True)
        if options.misses:
            for conversation, found in zip(conversations, answers, strict=True):
                _print_misses(conversation, found)


def _line(scores: Json) -> str:
    line = "recall@5 {recall5:.3f}  recall@10 {recall10:.3f}  newer first {newer[0]}/{newer[1]}"
    if "in_prompt" in scores:
        line += "  in prompt {in_prompt:.3f} ({prompt_bytes:.0f} of {history_bytes:.0f} bytes)"
        line += "  silent {silent:.2f}"
    return line.format(**scores)


def _print_misses(conversation: Json, found: Json) -> None:
    for asked, ids in zip(conversation["questions"], found["top10"], strict=True):
        if missed := [id for id in asked["evidence"] if id not in ids]:
            print("    missed", *missed, "for:", asked["question"])
        if quality.newer_first([asked], [ids]) == [False]:
            print("    the current value is not first for:", asked["question"])
    for turn, silent in zip(labelled.unrelated(), found["silent"], strict=True):
        if not silent:
            print("    recalled something for:", turn)


if __name__ == "__main__":
    main()
