"""The systems that are compared: what to install, and how each is configured."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parent.parent
MODEL = "Xenova/all-MiniLM-L6-v2"
RUNTIME = ("onnxruntime==1.32.0", "tokenizers<1", "numpy")
REQUIREMENTS = {
    "citemem": (str(REPOSITORY),),
    "citemem-semantic": (f"{REPOSITORY}[semantic]", RUNTIME[0]),
    "mem0": (
        "mem0ai[nlp]==2.2.1",
        "qdrant-client==1.21.0",
        "spacy==3.8.21",
        "fastembed==0.10.1",
        *RUNTIME,
    ),
    "langgraph": ("langgraph==1.3.6", "langgraph-checkpoint-sqlite==3.2.0", *RUNTIME),
    "llamaindex": ("llama-index-core==0.14.26", *RUNTIME),
    "mempalace": ("mempalace==3.11.0", "chromadb==1.5.9", *RUNTIME),
}


@dataclass(frozen=True)
class Entrant:
    key: str
    title: str
    module: str
    environment: str
    embeds: bool = True
    options: dict[str, Any] = field(default_factory=dict)
    timed: bool = True
    """A variant that trades speed for recall is scored, and its system's default is timed."""
    largest: int = 100_000
    """How many messages it is timed with at most."""

    @property
    def ours(self) -> bool:
        return self.module == "citemem"


def _variant(system: str, name: str, title: str, **options: Any) -> Entrant:
    return Entrant(f"{system}-{name}", title, system, system, options=options, timed=False)


ENTRANTS = (
    Entrant("citemem", "citemem", "citemem", "citemem", False, largest=10**6),
    Entrant("citemem-semantic", "citemem, embedder", "citemem", "citemem-semantic"),
    Entrant("mem0", "Mem0", "mem0", "mem0", largest=10_000),
    _variant("mem0", "200", "Mem0, 200 hits cut to k", pool=200),
    Entrant("mempalace", "MemPalace", "mempalace", "mempalace"),
    _variant("mempalace", "200", "MemPalace, 200 hits cut to k", pool=200),
    _variant("mempalace", "union", "MemPalace, `union`", strategy="union"),
    Entrant("langgraph", "LangGraph", "langgraph", "langgraph"),
    Entrant("llamaindex", "LlamaIndex", "llamaindex", "llamaindex", largest=10_000),
    Entrant("bm25", "BM25", "bm25", "citemem", embeds=False, timed=False),
    Entrant(
        "bm25-prose", "BM25 without tool output", "bm25", "citemem", False, {"tools": False}, False
    ),
)
