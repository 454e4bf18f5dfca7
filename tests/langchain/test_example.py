import io
import runpy
from pathlib import Path

from citemem.testing import Script
from tests.langchain.turns import save

EXAMPLE = Path(__file__).parents[2] / "examples" / "langchain_agent.py"


def test_the_example_remembers_from_one_start_to_the_next(model, monkeypatch, capsys):
    monkeypatch.setattr("langchain.chat_models.init_chat_model", lambda name: model)
    monkeypatch.setattr("sys.argv", [EXAMPLE.name, "scripted:model"])
    model.script = Script([save("Prefers pnpm."), "Noted."])
    for typed in ["I always use pnpm.\n\n", "Hello.\n"]:
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        runpy.run_path(str(EXAMPLE), run_name="__main__")
    assert "agent> Noted." in capsys.readouterr().out
    assert "Prefers pnpm." in model.sent[0].text
