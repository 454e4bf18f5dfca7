"""Whatever was given as `embedder=`, behind one interface."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from citemem.errors import Error, InvalidInput, MissingExtra
from citemem.index.terms import is_character
from citemem.index.vectors import Embedded
from citemem.model.ids import digest

try:
    import numpy as np

    from citemem.index import quantised
except ImportError as error:
    raise MissingExtra("semantic") from error

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Matrix = NDArray[np.float32]

Embed = Callable[[list[str]], Any]

_SAMPLES = (
    "The meeting was moved to the afternoon.",
    "Add two spoons of flour and stir.",
    "Hello, how have you been?",
    "Who scored in the second half?",
    "The function returns an empty list.",
    "I forgot my umbrella again.",
    "I really like it, it means a lot.",
    "Thanks, that sounds good to me!",
)
"""Unrelated texts. Their vectors identify a model, and show what all its vectors have in common."""
_UNSPACED_SAMPLES = (
    "会议改到了下午。",
    "加两勺面粉再搅拌。",
    "你好，最近怎么样？",
    "下半场是谁进的球？",
    "这个函数返回空列表。",
    "我又忘记带伞了。",
)
_NAMES = ("model", "model_name", "model_id")


class EmbeddingFailed(Error):
    """The model raised an error, as a service does when it is down."""


class Probe(NamedTuple):
    """A query, embedded."""

    vector: bytes
    """Its product with an unrelated text's vector is near 0, whatever the model."""
    plain: Matrix
    """As the model gave it, and so comparable with the stored vectors."""
    trust: float
    """From 0 to 1: how well the model tells texts apart in the query's script."""


class _Background(NamedTuple):
    """What unrelated texts have in common."""

    direction: Matrix
    spread: float
    """One less their typical cosine."""

    @classmethod
    def of(cls, samples: Matrix) -> _Background:
        mean, count = samples.mean(0), len(samples)
        typical = (count * float(mean @ mean) - 1) / (count - 1)
        if not 0 < typical < 0.99:
            return cls(mean * 0, 1)
        return cls(mean / np.linalg.norm(mean), 1 - typical)


class Embedder:
    """A loaded model. Making one embeds a few short texts."""

    def __init__(self, given: Any) -> None:
        self._texts, self._queries, label = _interface(given)
        self.is_local = isinstance(given, str | os.PathLike)
        """Whether citemem runs the model itself, in a millisecond or two."""
        self._size: int | None = None
        samples = self.texts(list(_SAMPLES))
        self._size = samples.shape[1]
        # Unlike the numbers themselves, the positions of the extremes survive rounding errors.
        extremes = str([samples.argmax(1).tolist(), samples.argmin(1).tolist()])
        self.name = f"{self._size}-{digest(label, extremes)}"
        """Changes when the model does."""
        self._usual = _Background.of(samples)
        self._unspaced: _Background | None = None

    def texts(self, texts: list[str]) -> Matrix:
        """One vector of length 1 for each text."""
        return self._checked(self._texts, texts)

    def check(self) -> None:
        """Raises `EmbeddingFailed` unless the model takes an ordinary text."""
        self.texts([" ".join(_SAMPLES)])

    def blank(self) -> Matrix:
        """A vector that is close to nothing."""
        return np.zeros_like(self._usual.direction)

    def document(self, of_parts: Sequence[Matrix]) -> Embedded:
        """The vectors of one text's parts, as they are stored."""
        # What all the model's vectors have in common would make their signs much alike.
        vectors, direction = np.array(of_parts), self._usual.direction
        distinct = vectors - np.outer((vectors * direction).sum(1), direction)
        return Embedded(quantised.sketch(distinct), quantised.numbers(vectors))

    def query(self, text: str) -> Probe:
        background = self._usual
        if not text.isascii() and 4 * sum(map(is_character, text)) > len(text):
            self._unspaced = self._unspaced or _Background.of(self.texts(list(_UNSPACED_SAMPLES)))
            background = self._unspaced
        direction, spread = background
        vector = self._checked(self._queries, [text])[0]
        distinct = (vector - direction * (vector @ direction)) / spread
        # To a model that knows only English, all Chinese sounds much alike.
        trust = min(1, 1.2 * spread / self._usual.spread) ** 3
        return Probe(distinct.astype("<f4").tobytes(), vector, trust)

    def _checked(self, embed: Embed, texts: list[str]) -> Matrix:
        try:
            reply = embed(texts)
        except Exception as error:
            raise EmbeddingFailed(f"The embedder failed: {error!r:.300}") from error
        try:
            matrix = np.array(list(reply), dtype="<f4")
        except (TypeError, ValueError):
            matrix = np.empty(0, dtype="<f4")
        fits = matrix.ndim == 2 and matrix.shape == (len(texts), self._size or matrix.shape[1])
        if not (fits and matrix.size and np.isfinite(matrix).all()):
            raise InvalidInput(
                "An embedder takes a list of texts and returns one vector of finite numbers for "
                f"each, all of one size. For {len(texts)} texts it returned {reply!r:.80}."
            )
        lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
        matrix /= np.where(lengths, lengths, 1)
        return matrix


def _interface(given: Any) -> tuple[Embed, Embed, str]:
    """How to embed stored texts and queries, and the model's name if it tells."""
    if isinstance(given, str | os.PathLike):
        from citemem.search.semantic.onnx import OnnxModel

        model = OnnxModel(os.fspath(given))
        return model, model, ""
    owner = getattr(given, "__self__", given)
    label = " ".join(name for each in _NAMES if isinstance(name := getattr(owner, each, 0), str))
    if hasattr(given, "embed_documents"):  # LangChain
        return given.embed_documents, _singly(given.embed_query), label
    if hasattr(given, "get_text_embedding_batch"):  # LlamaIndex
        return given.get_text_embedding_batch, _singly(given.get_query_embedding), label
    if not callable(given):
        raise InvalidInput(
            "embedder must be a model's name or folder, a function from texts to vectors, or a "
            f"LangChain or LlamaIndex embeddings object; got {given!r:.60}."
        )
    embed = _singly(given) if _takes_one_text(given) else given
    return embed, embed, label


def _singly(embed: Callable[[str], Sequence[float]]) -> Embed:
    return lambda texts: [embed(text) for text in texts]


def _takes_one_text(function: Callable[[Any], Any]) -> bool:
    """Whether it is like `embed_query`: it gives a vector for a text, but no matrix for a list."""

    def dimensions(argument: str | list[str]) -> int:
        try:
            return np.array(list(function(argument)), dtype=float).ndim
        except Exception:
            return 0

    return dimensions(list(_SAMPLES[:2])) != 2 and dimensions(_SAMPLES[0]) == 1
