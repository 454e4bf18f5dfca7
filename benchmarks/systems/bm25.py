"""The baseline for recall: textbook BM25 over stemmed words and Chinese characters and pairs."""

import math
import re
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

import Stemmer

from benchmarks.conversations import Json, messages, texts

K1, B = 1.2, 0.75
STOP_WORDS = re.compile(
    r"\b(?:a|an|the|and|or|of|to|in|on|at|for|with|by|from|as|about|is|are|was|were|be|been|do|does"
    r"|did|has|have|had|i|we|you|he|she|it|they|my|our|his|her|their|this|that|s|what|which|who"
    r"|when|where|why|how|would|should)\b"
)
STEMMER = Stemmer.Stemmer("english")


def terms(text: str) -> list[str]:
    words = re.findall(r"[^\W_\u4e00-\u9fff]+", STOP_WORDS.sub("", text.lower()))
    found: list[str] = STEMMER.stemWords(words)
    for run in re.findall(r"[\u4e00-\u9fff]+", text):
        found += [*run, *map("".join, pairwise(run))]
    return found


class Driver:
    def __init__(self, folder: Path, tools: bool = True) -> None:
        self.tools = tools
        self.postings: dict[str, dict[str, int]] = defaultdict(dict)
        self.lengths: dict[str, int] = {}

    def load(self, conversation: Json) -> None:
        output = {each["id"] for each in messages(conversation) if each["role"] == "tool"}
        for id, text in texts(conversation).items():
            if id in output and not self.tools:
                continue
            counts = Counter(terms(text))
            self.lengths[id] = counts.total()
            for term, count in counts.items():
                self.postings[term][id] = count

    def search(self, question: Json, k: int) -> list[str]:
        total = len(self.lengths)
        average = sum(self.lengths.values()) / total
        scores: dict[str, float] = defaultdict(float)
        for term in dict.fromkeys(terms(question["question"])):
            posting = self.postings[term]
            rarity = math.log(1 + (total - len(posting) + 0.5) / (len(posting) + 0.5))
            for id, count in posting.items():
                length = K1 * (1 - B + B * self.lengths[id] / average)
                scores[id] += rarity * count * (K1 + 1) / (count + length)
        return sorted(scores, key=scores.__getitem__, reverse=True)[:k]

    def close(self) -> None:
        pass
