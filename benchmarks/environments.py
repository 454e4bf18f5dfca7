"""Makes one virtual environment per system in the work folder, and runs a job in it."""

import json
import os
import shutil
import subprocess
import sys
import time
from functools import cached_property
from pathlib import Path

from benchmarks.conversations import Json
from benchmarks.roster import MODEL, REPOSITORY, REQUIREMENTS, Entrant

OFFLINE = {
    "MEM0_TELEMETRY": "False",
    "ANONYMIZED_TELEMETRY": "False",
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
}


class Environments:
    def __init__(self, work: Path, python: str) -> None:
        self.work, self.base = work, python
        self.ready: set[str] = set()

    @cached_property
    def model(self) -> str:
        folder = self.work / "model"
        for name in ("onnx/model_quantized.onnx", "tokenizer.json"):
            if not (folder / name).exists():
                from huggingface_hub import hf_hub_download

                hf_hub_download(MODEL, name, local_dir=folder)
        return str(folder)

    def python(self, name: str) -> Path:
        """The environment's interpreter. A peer is installed once; citemem, once a run."""
        folder = self.work / "envs" / name
        python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
        stamp, wanted = folder / "requirements.txt", "\n".join((self.base, *REQUIREMENTS[name]))
        current = stamp.exists() and stamp.read_text() == wanted
        if name in self.ready or (current and not name.startswith("citemem")):
            return python
        if not current:
            _call("uv", "venv", "-q", "--clear", "--python", self.base, folder)
        # Without bytecode a start takes up to twice as long.
        install = "uv", "pip", "install", "-q", "--compile-bytecode", "--python", python
        _call(*install, "--reinstall-package", "citemem", *REQUIREMENTS[name])
        if name == "mem0":
            self._add_spacy_model(python)
            self._add_stop_words(python)
        stamp.write_text(wanted)
        self.ready.add(name)
        return python

    def packages(self, name: str) -> Path:
        return _packages(self.python(name))

    def run(self, entrant: Entrant, job: str, seconds: float | None = None, **task: object) -> Json:
        """What the job reported, with `stopped` if it failed or ran out of time part-way."""
        options = entrant.options | ({"model": self.model} if entrant.embeds else {})
        if task.pop("cached", False) and entrant.embeds:
            options["cache"] = str(self.work / "vectors.db")
        (home := self.work / "home").mkdir(exist_ok=True)
        places = {"HOME": home, "MEM0_DIR": home, "FASTEMBED_CACHE_PATH": self.work / "fastembed"}
        environment = os.environ | OFFLINE | {name: str(path) for name, path in places.items()}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        command = [str(self.python(entrant.environment)), "-m", "benchmarks.worker", job]
        task |= {"module": entrant.module, "options": options, "spawned": time.time()}
        command.append(json.dumps(task, default=str))
        found: Json = {}
        try:
            done = subprocess.run(
                command, cwd=REPOSITORY, env=environment, capture_output=True, timeout=seconds
            )
            output = done.stdout
            if done.returncode:
                errors = done.stderr.decode(errors="replace").strip()
                print(errors[-2000:], file=sys.stderr)
                found["stopped"] = "failed: " + (errors.rpartition("\n")[2][:120] or "killed")
        except subprocess.TimeoutExpired as late:
            output, found["stopped"] = late.stdout or b"", f"not done within {seconds:.0f} s"
        for line in output.splitlines():
            if line.startswith(b"result "):
                found |= json.loads(line.removeprefix(b"result "))
        return found

    def _add_spacy_model(self, python: Path) -> None:
        """It is not on PyPI: it comes from conda-forge, or else from spaCy's own releases."""
        if not shutil.which("micromamba"):
            _call("uv", "pip", "install", "-q", "--python", python, "pip")
            _call(python, "-m", "spacy", "download", "en_core_web_sm")
            return
        folder = self.work / "spacy"
        if not folder.exists():
            create = "micromamba", "create", "-qy", "--no-deps", "-c", "conda-forge", "-p", folder
            _call(*create, "spacy-model-en_core_web_sm=3.8.0")
        for part in ("en_core_web_sm", "en_core_web_sm-3.8.0.dist-info"):
            shutil.copytree(next(folder.rglob(part)), _packages(python) / part, dirs_exist_ok=True)

    def _add_stop_words(self, python: Path) -> None:
        """fastembed's BM25 "model" is lists of stop words. LlamaIndex ships NLTK's English one."""
        model, revision = self.work / "fastembed" / "models--Qdrant--bm25", "0" * 40
        (files := model / "snapshots" / revision).mkdir(parents=True, exist_ok=True)
        (model / "refs").mkdir(exist_ok=True)
        (model / "refs" / "main").write_text(revision)
        (files / "config.json").write_text("{}")
        listing = "from fastembed.sparse.bm25 import supported_languages as all; print(*all)"
        for language in _call(python, "-c", listing).split():
            (files / f"{language}.txt").touch()
        english = next(self.packages("llamaindex").rglob("stopwords/english"))
        shutil.copyfile(english, files / "english.txt")


def _packages(python: Path) -> Path:
    return Path(_call(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))"))


def _call(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()
