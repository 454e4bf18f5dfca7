"""After a correction, the old claim is never recalled, and search says that it is superseded."""

import pytest

from citemem import Memory
from tests.talk import assistant, user


def marked(memory):
    messages = [m for session in memory.sessions() for m in memory.messages(session.id)]
    return sorted(sentence for message in messages for sentence in message.superseded)


@pytest.mark.parametrize(
    ("old", "said", "echo", "new", "correction", "question"),
    [
        (
            *("Lives at 8 Heron Quay.", "I live at 8 Heron Quay."),
            "Your delivery address is 8 Heron Quay.",
            *("Lives at 22 Mill Lane.", "I have moved from Heron Quay to 22 Mill Lane."),
            "What is my delivery address, where do I live?",
        ),
        (
            *("Is allergic to shellfish.", "I am allergic to shellfish."),
            "Given your shellfish allergy, take the soup.",
            *("Is not allergic to shellfish.", "I am not allergic to shellfish after all."),
            "Am I allergic to shellfish?",
        ),
        (
            *("Prefers tabs over spaces.", "I prefer tabs over spaces."),
            "You prefer tabs over spaces.",
            *("Prefers spaces over tabs.", "I prefer spaces over tabs."),
            "Do I use tabs or spaces?",
        ),
        (
            *("Sees a therapist on Tuesdays.", "I see a therapist on Tuesdays."),
            "Tuesday you see your therapist.",
            *("Sees a therapist on Fridays.", "I see my therapist on Fridays now."),
            "When do I see my therapist?",
        ),
        (
            *("Is married to Robin.", "I am married to Robin.", "You are married to Robin."),
            *("Was married to Robin.", "I was married to Robin."),
            "Am I married to Robin?",
        ),
        (
            *("Son Theo has ADHD.", "My son Theo has ADHD.", "Given Theo's ADHD, keep it short."),
            *("My son Theo has dyslexia, I was wrong.", "My son Theo has dyslexia, I was wrong."),
            "Does Theo have ADHD?",
        ),
        (
            *("Travaille chez Renault.", "Je travaille chez Renault."),
            "Votre poste chez Renault vous y donne droit.",
            *("Travaille chez Alstom.", "Je travaille chez Alstom maintenant."),
            "Mon poste chez Renault ?",
        ),
        (
            *("住在海淀区。", "我住在海淀区。", "你的收货地址在海淀区。"),
            *("住在朝阳区。", "我搬到朝阳区了。", "我的收货地址在哪个区？"),
        ),
        (
            *("对花生过敏。", "我对花生过敏。", "你对花生过敏。"),
            *("对花生不过敏。", "我其实对花生不过敏。", "我对花生过敏吗？"),
        ),
    ],
)
def test_any_change_of_a_claim_supersedes_it(memory, old, said, echo, new, correction, question):
    memory.log("one", [user(said)])
    fact = memory.save(old, session="one")
    memory.log("two", [user("?"), assistant(echo)])
    memory.log("three", [user(correction)])

    memory.update(fact.id, text=new, session="three")
    memory.log("three", [assistant(echo)])

    assert marked(memory) == sorted([said, echo, echo])
    recall = memory.prompt(question).recall + memory.prompt(said).recall
    assert said not in recall and echo not in recall
    assert "(superseded)" in memory.call("memory_search", {"keywords": [said]})


@pytest.mark.parametrize(
    "new", ["Likes green tea with lemon.", "The user likes tea with lemon", "Likes tea with lemon!"]
)
def test_a_fuller_or_reworded_claim_supersedes_nothing(memory, new):
    memory.log("s", [user("I like tea with lemon.")])
    memory.update(memory.save("Likes tea with lemon.", session="s").id, text=new, tags=["drink"])
    assert marked(memory) == []


def test_a_change_to_a_lessons_body_alone_counts(memory):
    advice = "Raise the worker timeout to 30 seconds."
    memory.log("s", [user("Uploads fail in the worker."), assistant(advice)])
    lesson = memory.record("Uploads fail", advice, session="s")

    memory.update(lesson.id, text="Stream the upload, since the timeout is not the cause.")

    assert marked(memory) == [advice]
    assert "30 seconds" not in memory.prompt("Should I raise the worker timeout?").recall


def test_the_rest_of_a_message_is_still_recalled(memory):
    memory.log("s", [user("I live at 8 Heron Quay. My greyhound Juniper hates thunderstorms.")])
    memory.update(memory.save("Lives at 8 Heron Quay.", session="s").id, text="Lives in Cork.")
    recall = memory.prompt("Is my greyhound Juniper afraid of thunderstorms?").recall
    assert "Juniper" in recall and "Heron" not in recall


def test_a_correction_that_is_taken_back_frees_the_first_claim(memory):
    memory.log("s", [user("I live at 8 Heron Quay."), user("I live at 22 Mill Lane.")])
    fact = memory.save("Lives at 8 Heron Quay.")
    for text in ("Lives at 22 Mill Lane.", "Lives at 8 Heron Quay."):
        memory.update(fact.id, text=text)
    assert marked(memory) == ["I live at 22 Mill Lane."]


@pytest.mark.parametrize("history", [True, False])
def test_a_message_that_is_resent_with_new_text_supersedes_the_old_one(memory, history):
    def send(drug):
        said = [user(f"I am allergic to {drug}.", id="1"), assistant("Noted: penicillin.", id="2")]
        memory.log("s", said, history=history)
        return memory.prompt("Am I allergic to penicillin or ibuprofen?").recall

    send("penicillin")
    recall = send("ibuprofen")
    assert "ibuprofen" in recall and "penicillin" not in recall
    assert send("ibuprofen") == recall and len(memory.messages("s")) == 3
    recall = send("penicillin")
    assert "allergic to penicillin" in recall and "ibuprofen" not in recall


@pytest.mark.parametrize("typed", [True, False])
def test_an_edit_of_the_file_is_a_correction(folder, typed):
    with Memory(folder) as memory:
        memory.log("s", [user("I see a therapist on Tuesdays.")])
        path = folder / "memory.jsonl"
        if typed:
            path.write_text('{"content": "Sees a therapist on Tuesdays."}\n')
        else:
            memory.save("Sees a therapist on Tuesdays.", session="s")
        assert len(memory.entries()) == 1
        path.write_text(path.read_text().replace("Tuesdays", "Fridays"))
        assert marked(memory) == ["I see a therapist on Tuesdays."]
