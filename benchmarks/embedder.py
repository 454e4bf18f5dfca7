"""The embedding model that every peer is given, run the way citemem runs it."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from benchmarks.vector_cache import cached

DIMENSIONS = 384
TOKENS = 256


class Embedder:
    def __init__(self, model: str, cache: str | None = None) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        weights = Path(model, "onnx", "model_quantized.onnx")
        self._session = onnxruntime.InferenceSession(str(weights), options)
        self._tokenizer = Tokenizer.from_file(str(Path(model, "tokenizer.json")))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(TOKENS)
        self._call = cached(self._batch, cache) if cache else self._batch

    def __call__(self, texts: list[str]) -> list[list[float]]:
        return self._call(texts)

    def _batch(self, texts: list[str]) -> list[list[float]]:
        if len(texts) < 16:
            return [self._embed(text).tolist() for text in texts]
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
            return [vector.tolist() for vector in pool.map(self._embed, texts)]

    def _embed(self, text: str) -> np.ndarray:
        # One text a run: a quantised model's vector depends on the rest of its batch.
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}
        mean = self._session.run(None, feed)[0][0].mean(0)
        return mean / np.linalg.norm(mean)
