"""One rare word gives a claim away if it is said of the user, and an everyday one does not."""

import json

import pytest

from benchmarks import echoes
from citemem.hiding import likelihood
from tests.core.trust import forget, save
from tests.talk import assistant, texts, user


@pytest.mark.parametrize("before", [True, False])
@pytest.mark.parametrize(
    ("fact", "echo", "other"),
    [
        (
            "Has had tinnitus since a concert in May.",
            "Earplugs are a must for someone with tinnitus like yours.",
            "The concert hall was rebuilt after the fire.",
        ),
        (
            "Plays the bassoon in a wind quintet.",
            "I left Monday open so that you can rehearse with the quintet.",
            "A strong wind closed the bridge.",
        ),
        (
            "Reviews each pull request with ShellCheck.",
            "That warning will show up when you run ShellCheck.",
            "Your request has been sent.",
        ),
        (
            "Hat eine Hypothek bei der Sparkasse.",
            "Mit dem Geld könntet ihr eure Hypothek tilgen.",
            "Die Sparkasse wurde 1778 in Hamburg gegründet.",
        ),
    ],
)
def test_one_word_is_enough_if_it_is_rare_and_said_of_the_user(memory, fact, echo, other, before):
    said = [assistant(echo), assistant(other)]
    memory.log("s", [user("Go on."), *said * before])
    memory.forget(memory.save(fact).id)
    memory.log("s", said * (not before))
    assert texts(memory.messages("s")) == ["Go on.", other]


@pytest.mark.parametrize(("others", "is_hidden"), [(0, True), (20, False)])
def test_a_word_that_the_store_is_full_of_is_not_enough_alone(memory, others, is_hidden):
    memory.log("work", [assistant(f"Worker {n} reads a cluster.") for n in range(others)])
    memory.log("s", [assistant("Restart the cluster once you have a moment.")])
    memory.log("t", [assistant("Your cluster headaches may ease in spring.")])
    memory.forget(memory.save("Gets cluster headaches.").id)
    assert (memory.messages("s") == [], memory.messages("t")) == (is_hidden, [])


def test_a_word_that_goes_on_coming_up_stops_hiding_but_the_claim_does_not(memory):
    memory.forget(memory.save("Gets cluster headaches.").id)
    for number in range(30):
        advice = assistant(f"Restart the cluster once you have drained node {number}.")
        memory.log("work", [user("Next?"), advice])
    memory.log("s", [assistant("Since you get cluster headaches, avoid the wine.")])
    assert 60 - len(memory.messages("work")) <= 4 and memory.messages("s") == []


def test_the_fit_gives_a_weight_for_each_signal():
    chat = {"sessions": [{"id": "s", "messages": [assistant("You can rent a flat by the court.")]}]}
    fitted = echoes.fit(list(echoes.examples([echoes.store_of(chat)])))
    assert fitted.keys() == json.loads(likelihood.FILE.read_text()).keys()
    assert fitted["says you"] > 0 > fitted["another value"]


@pytest.mark.parametrize("before", [True, False])
def test_a_model_that_forgets_can_name_other_words_for_the_claim(memory, before):
    fact = memory.save("Takes escitalopram.")
    said = ["Skip the wine while you're on Lexapro.", "Your antidepressant may be why."]
    others = ["Lexapro was approved in 2002.", "Your health plan renews in May."]
    replies = [assistant(text) for text in said + others]
    memory.log("s", [user("Go on."), *replies * before])
    memory.log("t", [user("Forget the escitalopram.")])

    related = ["Lexapro", "antidepressant", "health"]
    memory.call("memory", {"action": "forget", "id": fact.id, "other_words": related}, session="t")
    memory.log("s", replies * (not before))

    assert texts(memory.messages("s")) == ["Go on.", *others]
    memory.restore(fact.id)
    assert len(memory.messages("s")) == 5


def test_other_words_stay_hidden_after_erasure_and_are_listed(memory):
    fact = memory.save("Takes sertraline.")
    memory.log("s", [user("They doubled my Zoloft."), user("Zoloft is a Pfizer brand.")])
    memory.forget(fact.id, other_words=["Zoloft"])
    assert memory.erase(fact.id).remaining == ["s#1"]
    assert texts(memory.messages("s")) == ["Zoloft is a Pfizer brand."]


def test_the_words_of_a_phrase_must_stand_together(memory):
    apart = "Put the blood oranges in a pan, and then add your sugar."
    memory.log("s", [user("Hi."), assistant("Check your blood sugar first."), assistant(apart)])
    memory.forget(memory.save("Has diabetes.").id, other_words=["blood sugar"])
    assert texts(memory.messages("s")) == ["Hi.", apart]


@pytest.mark.parametrize(
    ("fact", "echo"),
    [
        ("Está sin trabajo.", "Como estás sin trabajo, la entrada es gratis."),
        ("Vive en Málaga.", "Ya que vives en Málaga, coge el tren."),
    ],
)
def test_a_spanish_verb_speaks_to_the_user_without_a_pronoun(memory, fact, echo):
    memory.log("s", [user("Hola."), assistant(echo)])
    memory.forget(memory.save(fact).id)
    assert texts(memory.messages("s")) == ["Hola."]


@pytest.mark.parametrize(
    "said",
    ["I want to live in York one day.", "I live in New York.", "If I live in York, I'll row."],
)
def test_erasure_only_lists_a_wish_or_a_longer_name(memory, said):
    memory.log("s", [user(said), user("I live in York.")])
    assert memory.erase(memory.save("Lives in York.").id).remaining == ["s#1"]
    assert texts(memory.messages("s")) == [said]


def test_a_model_is_told_how_to_forget_what_was_never_saved(memory):
    memory.log("s", [user("My salary is 48k, is that enough?")])
    memory.log("t", [user("Forget my salary.")])
    assert "Save what it says as a fact" in forget(memory, "s#1", session="t")
    save(memory, "Salary is 48k.", "Forget my salary.", session="t")
    forget(memory, memory.entries()[0].id, session="t")
    assert memory.search("salary") == []


def test_forgetting_a_liking_for_a_tool_leaves_the_command_that_fixed_something(memory):
    fix = "Running `pnpm prisma generate` fixes it."
    memory.log("s", [user("I always use pnpm, never npm."), assistant(f"{fix} So pnpm it is.")])
    memory.forget(memory.save("Always uses pnpm, never npm.", session="s").id)
    assert texts(memory.messages("s")) == [fix]
