"""Prints citemem's recall, and what its prompt shows: python -m benchmarks.recall [DATA]"""

import argparse
from functools import partial
from pathlib import Path

from benchmarks import labelled, quality
from benchmarks.conversations import Json, found_share, newer_first
from benchmarks.systems import open_system


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, help="a folder of sets, or one set")
    parser.add_argument("--only", nargs="+", help="each a SET, or a conversation's SET/NAME")
    parser.add_argument("--embedder", help="a model's name or folder")
    parser.add_argument("--cache", help="a file that keeps the embedder's vectors")
    parser.add_argument("--misses", action="store_true", help="list what citemem got wrong")
    options = parser.parse_args(arguments)
    opener = partial(open_system, "citemem", model=options.embedder, cache=options.cache)
    for name, members in quality.sets(options.data).items():
        if options.only and name not in options.only:
            members = [each for each in members if f"{name}/{each['name']}" in options.only]
        if answered := [quality.answers({"": opener}, each)[""] for each in members]:
            print(f"{name:16}", _line(quality.score(members, answered)), flush=True)
        if options.misses:
            for conversation, found in zip(members, answered, strict=True):
                _print_misses(conversation, found)


def _line(scores: Json) -> str:
    line = "recall@10 {recall:.3f}  in prompt {in_prompt:.3f} ({prompt_bytes:.0f} B)"
    line += "  silent off topic {silent:.2f}"
    if scores["newer"][1]:
        line += "  newer first {newer[0]}/{newer[1]}"
    if "turn_bytes" in scores:
        line += "  turns: silent {turns_silent:.2f}, shown {turns_shown:.2f} ({turn_bytes:.0f} B)"
    return line.format(**scores)


def _print_misses(conversation: Json, found: Json) -> None:
    for asked, ids in zip(conversation["questions"], found["hits"], strict=True):
        if found_share(asked, ids) < 1:
            print("    missed", *set(asked["evidence"]) - set(ids), "for:", asked["question"])
        if newer_first([asked], [ids]) == [False]:
            print("    the current value is not first for:", asked["question"])
    for turn, silent in zip(labelled.unrelated(), found["silent"], strict=True):
        if not silent:
            print("    recalled something for:", turn)


if __name__ == "__main__":
    main()
