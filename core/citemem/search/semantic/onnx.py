"""A sentence embedding model in ONNX format, from a folder or the Hugging Face Hub."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from citemem.errors import InvalidInput, MissingExtra

try:
    import numpy as np
    import onnxruntime
    from tokenizers import Tokenizer
except ImportError as error:
    raise MissingExtra("semantic") from error

_MODELS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
"""In order of preference."""
_TOKENIZER = "tokenizer.json"
_POOLING = "1_Pooling/config.json"
_TOKENS = 256
_PARALLEL_TEXTS = 64
"""More than a batch in the background has, which so leaves the other cores to the application."""


class OnnxModel:
    def __init__(self, name: str) -> None:
        folder = Path(name).expanduser()
        if not folder.is_dir():
            folder = downloaded(name)
        if not (model := _model_in(folder)):
            raise InvalidInput(
                f"The embedder {name!r} needs {_TOKENIZER} and one of {', '.join(_MODELS)}."
            )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            self._session = onnxruntime.InferenceSession(
                str(model), options, providers=["CPUExecutionProvider"]
            )
            self._encode = _encoder(folder / _TOKENIZER)
            pooling = json.loads(path.read_bytes()) if (path := folder / _POOLING).exists() else {}
        except Exception as error:  # the two libraries' errors share no other base
            raise InvalidInput(f"The embedder in {folder} cannot be read: {error}") from error
        self._first_token = bool(pooling.get("pooling_mode_cls_token"))
        self._inputs = [each.name for each in self._session.get_inputs()]
        outputs = [each.name for each in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]

    def __call__(self, texts: list[str]) -> list[Any]:
        # One text a run: a quantised model's vector for a text depends on the rest of its batch.
        if len(texts) < _PARALLEL_TEXTS:
            return list(map(self._embed, texts))
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
            return list(pool.map(self._embed, texts))

    def _embed(self, text: str) -> Any:
        tokens = self._encode(text).ids
        if len(tokens) > _TOKENS:
            tokens = [*tokens[: _TOKENS * 3 // 4], *tokens[-_TOKENS // 4 :]]
        ids = np.array([tokens], dtype=np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
        feed = {name: known[name] if name in known else ids * 0 for name in self._inputs}
        output = self._session.run([self._output], feed)[0][0]
        if output.ndim == 1:
            return output
        return output[0] if self._first_token else output.mean(0)


def _encoder(path: Path) -> Callable[[str], Any]:
    """Encodes without padding or cutting. Other libraries often hold tokenizers below 1.0."""
    tokenizer: Any = Tokenizer.from_file(str(path))
    if hasattr(tokenizer, "compile"):
        return partial(tokenizer.compile().encode, padding=None, truncation=None)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return partial(tokenizer.encode)


def _model_in(folder: Path) -> Path | None:
    models = (folder / name for name in _MODELS if (folder / _TOKENIZER).is_file())
    return next(filter(Path.is_file, models), None)


def downloaded(name: str) -> Path:
    """The model's folder in the Hub's cache. The network is used only if it is not there yet."""
    try:
        import huggingface_hub as hub
        from huggingface_hub.constants import HF_HUB_CACHE
    except ImportError as error:
        raise MissingExtra("semantic") from error
    try:
        # Asking the library where its cache has a model takes longer than loading the model.
        cached = Path(HF_HUB_CACHE, "--".join(["models", *name.split("/")]))
        if (main := cached / "refs" / "main").is_file():
            folder = cached / "snapshots" / main.read_text().strip()
            if _model_in(folder):
                return folder
        files = hub.list_repo_files(name)
        wanted = [each for each in _MODELS if each in files][:1]
        wanted += (
            [each for each in (f"{wanted[0]}_data", _POOLING) if each in files] if wanted else []
        )
        for each in wanted:
            hub.hf_hub_download(name, each)
        # Last, so that an interrupted download is not taken for a whole one.
        return Path(hub.hf_hub_download(name, _TOKENIZER)).parent
    except Exception as error:  # its errors come from several HTTP and file libraries
        raise InvalidInput(
            f"The embedder {name!r} is not a folder, and could not be fetched from the Hugging "
            f"Face Hub: {error!s:.300}"
        ) from error
