import json
import sys
from collections import Counter
from datetime import datetime

import pytest

from benchmarks import conversations, labelled, page, recall, tables
from benchmarks.environments import Environments
from benchmarks.filler import Filler
from benchmarks.roster import ENTRANTS, REPOSITORY
from benchmarks.runs import Runs
from citemem import Memory

PUBLISHED = {
    "sample_id": "conv-0",
    "conversation": {
        "speaker_a": "Ada",
        "speaker_b": "Bo",
        "session_10_date_time": "12:05 am on 1 March, 2024",
        "session_10": [{"speaker": "Bo", "dia_id": "D10:1", "text": "My kiln cracked."}],
        "session_2_date_time": "1:56 pm on 8 January, 2024",
        "session_2": [
            {"speaker": "Ada", "dia_id": "D2:1", "text": "Look!", "blip_caption": "a red canoe"},
            {"speaker": "Bo", "dia_id": "D2:2", "text": "I bought a kiln."},
        ],
        "session_11_date_time": "9:00 am on 2 March, 2024",
    },
    "qa": [
        {"question": "What about Bo's kiln?", "evidence": ["D2:2; D10:1", "D9:9"], "category": 1},
        {"question": "Which canoe?", "evidence": ["D2:1"], "category": 4},
        {"question": "What about Ada's kiln?", "evidence": ["D2:2"], "category": 5},
        {"question": "Unlabelled?", "evidence": [], "category": 3},
    ],
}


@pytest.fixture
def published(tmp_path):
    (file := tmp_path / "locomo10.json").write_text(json.dumps([PUBLISHED]))
    return file


def test_locomos_own_file_is_read_in_order_with_usable_questions_only(published):
    [found] = conversations.read(published)
    assert [(m["name"], m["at"], m["content"]) for m in conversations.messages(found)] == [
        ("Ada", "2024-01-08T13:56:00Z", "Look! [image: a red canoe]"),
        ("Bo", "2024-01-08T13:56:00Z", "I bought a kiln."),
        ("Bo", "2024-03-01T00:05:00Z", "My kiln cracked."),
    ]
    assert [q["evidence"] for q in found["questions"]] == [["D2:2", "D10:1"], ["D2:1"]]


def test_scores_count_shares_of_evidence_and_the_order_of_values():
    questions = [{"evidence": ["a", "b"]}, {"evidence": ["new"], "outdated": ["old"]}]
    assert conversations.recall(questions, [["a", "x"], ["old", "new"]]) == 0.75
    orders = [["x", "new", "old"], ["old", "new"], ["x"]]
    assert conversations.newer_first(questions[1:] * 3, orders) == [True, False, False]


@pytest.mark.parametrize("name", labelled.NAMES)
def test_every_label_names_one_message_or_entry(name):
    found = labelled.load(name)
    ids = Counter(item["id"] for item in conversations.messages(found) + found["entries"])
    assert {ids[id] for q in found["questions"] for id in q["evidence"] + q["outdated"]} == {1}


def test_the_recall_command_prints_a_line_for_the_chosen_set(capsys):
    recall.main(["--only", "written-casual"])
    [line] = capsys.readouterr().out.splitlines()
    assert line.startswith("written-casual   recall@10 0.")


def test_a_history_has_the_asked_size_in_order_and_holds_the_evidence(published):
    filler = Filler(conversations.read(published))
    sessions = list(filler.sessions(500))
    ids = [message["id"] for message in conversations.messages({"sessions": sessions})]
    starts = [datetime.fromisoformat(session["messages"][0]["at"]) for session in sessions]
    assert len(set(ids)) == len(ids) == 500
    assert starts == sorted(starts)
    assert {id for asked in filler.questions() for id in asked["evidence"]} <= set(ids)


@pytest.mark.parametrize("kind", ["fact", "lesson", "note"])
def test_generated_entries_are_a_store_that_citemem_reads(tmp_path, kind):
    Filler([labelled.load("casual")]).write_entries(tmp_path / "store", kind, 20)
    with Memory(tmp_path / "store", single_user=True) as memory:
        assert len(memory.entries(kind)) == 20


def test_a_timed_run_reaches_the_page_though_citemem_loses(published, tmp_path, monkeypatch):
    monkeypatch.setattr(Environments, "python", lambda self, name: sys.executable)
    monkeypatch.setattr("benchmarks.runs.PAUSES", 1)
    runs = Runs(published, tmp_path / "work", sys.executable, patience=120)
    runs.time(ENTRANTS[0], "100")
    assert len(runs.results()["time-citemem@100"]["search"]) >= 3
    runs.keep("time-mem0@100", {"search": [1e-9], "stopped": "not done within 60 s"})

    (copy := tmp_path / "page.md").write_bytes((REPOSITORY / "docs/benchmarks.md").read_bytes())
    headings = [line for line in copy.read_text("utf-8").splitlines() if line.startswith("#")]
    page.refresh(copy, tables.regions(runs.results()))
    text = copy.read_text("utf-8")
    assert "| 100 messages | Search, ms |\n" in text
    assert "| *Lead* | *0.0×* |\n" in text
    assert "Mem0: not done within 60 s." in text
    assert [line for line in text.splitlines() if line.startswith("#")] == headings
