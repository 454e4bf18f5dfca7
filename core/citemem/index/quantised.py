"""Vectors as they are stored, and arithmetic on them.

A document has one vector for each part of its text. Each is kept twice: as its *numbers*, a scale
and one byte for each dimension, and as its *sketch*, one bit for each. Only sketches are held in
memory. They find the likely documents, whose numbers are then read for the exact order.
"""

from __future__ import annotations

from collections.abc import Collection
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

_WORD_BITS = 64


def numbers(vectors: Floats) -> bytes:
    """One document's vectors, given as rows. Products with them are right to about 0.002."""
    records = np.empty(len(vectors), _record(vectors.shape[1]))
    records["scale"] = scales = np.abs(vectors).max(1) / 127
    records["values"] = np.rint(vectors / np.where(scales, scales, 1)[:, None])
    return records.tobytes()


def sketch(vectors: Floats) -> bytes:
    """The signs of one document's vectors."""
    return bits(vectors > 0).tobytes()


def bits(flags: NDArray[np.bool_]) -> NDArray[np.uint64]:
    """Each row of flags, packed into whole words."""
    padded = np.zeros((len(flags), words(flags.shape[1]) * _WORD_BITS), np.bool_)
    padded[:, : flags.shape[1]] = flags
    return np.packbits(padded, axis=1).view("<u8")


def words(dimensions: int) -> int:
    """How many 64-bit words one sketch has."""
    return -(-dimensions // _WORD_BITS)


def closest_parts(query: Floats, documents: Collection[bytes]) -> tuple[list[float], Floats]:
    """For each document's `numbers`, its greatest product with the query, and that vector."""
    record = _record(len(query))
    records = np.frombuffer(b"".join(documents), record)
    vectors = records["values"].astype(np.float32)
    vectors *= records["scale"][:, None]
    products = row_products(vectors, query)
    if len(products) > len(documents):
        sizes = np.array([len(each) // record.itemsize for each in documents])
        by_document_and_product = np.lexsort((products, np.arange(len(sizes)).repeat(sizes)))
        best = by_document_and_product[sizes.cumsum() - 1]
        products, vectors = products[best], vectors[best]
    # Rounded, so that equal texts tie whatever their alignment in memory.
    return products.round(4).tolist(), vectors


def row_products(rows: Floats, vector: Floats) -> Floats:
    # Not BLAS, which would spread one product over threads that stall on a busy machine.
    products: Floats = np.einsum("ij,j->i", rows, vector)
    return products


@cache
def _record(dimensions: int) -> np.dtype[Any]:
    return np.dtype([("scale", "<f4"), ("values", "i1", (dimensions,))])
