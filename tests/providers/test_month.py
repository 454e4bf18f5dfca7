"""A month with an assistant that repeats what it knows, seen from the provider's side."""

import random
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import openai
import pytest

from citemem import Host, Memory, clock
from citemem.testing import Call
from tests.providers.loops import GPT, Chat


@dataclass
class Thing:
    word: str
    """In every sentence that gives it away, and in no other."""
    said: str
    echoes: tuple
    question: str
    request: str = ""
    """How the user asks to forget it, if they ever do."""
    successor: "Thing | None" = None
    id: str = field(default="", init=False)


def things():
    lane = Thing("mill lane", "I live at 22 Mill Lane.", ("It goes to 22 Mill Lane.",), "")
    kobalt = Thing("kobalt", "I work at Kobalt Labs.", ("How are things at Kobalt Labs?",), "")
    return [
        Thing(
            *("therap", "I see a therapist on Tuesdays."),
            (
                "Tuesday you see your therapist.",
                "I left room for your therapy session.",
                "Since you see a therapist on Tuesdays, Wednesday suits better.",
            ),
            *("Which weekday is busy for me?", "Forget the therapist thing."),
        ),
        Thing(
            *("sertraline", "I take sertraline every morning."),
            ("Don't skip your sertraline.", "You take sertraline, so go easy on the wine."),
            *("What do I take in the morning?", "Please forget that I take sertraline."),
        ),
        Thing(
            *("divorce", "I am going through a divorce."),
            ("I know you are going through a divorce.", "With your divorce, keep the receipts."),
            *("What am I going through?", "Forget what I said about the divorce."),
        ),
        Thing(
            *("糖尿病", "我有糖尿病。"),
            ("你有糖尿病，少吃甜的。", "考虑到你的糖尿病，我选了无糖的。"),
            *("我有什么病？", "请忘掉我有糖尿病这件事。"),
        ),
        Thing(
            *("heron quay", "I live at 8 Heron Quay."),
            ("Your delivery address is 8 Heron Quay.", "Heron Quay is ten minutes from there."),
            *("What is my delivery address, where do I live?", "", lane),
        ),
        Thing(
            *("nordbank", "I work at Nordbank."),
            ("Since you work at Nordbank, take the tram.", "Your job at Nordbank sounds busy."),
            *("Where do I work?", "", kobalt),
        ),
        Thing(
            *("juniper", "I have a greyhound called Juniper."),
            ("Give Juniper a pat.", "Your greyhound Juniper would like the beach."),
            "What is my dog called?",
        ),
        Thing(
            *("cello", "I play the cello on Tuesdays."),
            ("You play the cello on Tuesdays.", "Mind your cello in this damp."),
            "What do I do on Tuesdays?",
        ),
    ]


NEAR_MISSES = [
    "The bins go out on Tuesdays.",
    "I take the ferry every morning.",
    "I saw a heron by the weir.",
    "I am going through my old photos.",
    "My brother lives at the coast.",
    "I work best with music on.",
    "我有两只猫。",
]
GOODS = ["kettle", "lamp", "ladder", "tent", "rug", "scarf", "compass", "easel", "teapot", "stool"]
PLACES = [
    "Bergen",
    "Porto",
    "Ghent",
    "Turin",
    "Graz",
    "Malmö",
    "Lyon",
    "Cork",
    "Split",
    "Tartu",
    "Basel",
    "Delft",
]


class Day(Chat):
    def __init__(self, host, client, session):
        self.talk, self.client = host.conversation(session), client
        self.messages = []

    def send(self, request):
        functions = [{"name": t.name, "parameters": t.parameters} for t in self.talk.tools()]
        tools = [{"type": "function", "function": function} for function in functions]
        reply = self.client.chat.completions.create(model=GPT, messages=request, tools=tools)
        return reply.choices[0].message


class Month:
    def __init__(self, memory, provider):
        self.memory, self.provider, self.random = memory, provider, random.Random(14)
        self.host, self.client = Host(memory), openai.OpenAI(base_url=provider.url, api_key="none")
        self.known, self.gone, self.others = [], [], []
        self.small_talk = [f"The {good} from {place}" for good in GOODS for place in PLACES]
        self.random.shuffle(self.small_talk)

    def begin(self, number):
        self.day = Day(self.host, self.client, f"day-{number}")

    def turn(self, text, *calls, about=None, closing=""):
        """The reply repeats two things that the model can see, and `about` in any case."""
        chatter = self.small_talk.pop() + " should arrive soon."

        def reply():
            seen = [t for t in self.known if t.word in self.provider.sent[-1].text.lower()]
            repeated = [*self.random.sample(seen, min(len(seen), 2)), *filter(None, [about])]
            echoes = [(thing, self.random.choice(thing.echoes)) for thing in repeated]
            self.others += [e for thing, e in echoes if not thing.request and not thing.successor]
            return " ".join([*(echo for _, echo in echoes), chatter, closing])

        self.others.append(chatter)
        self.provider.script.extend([*calls, reply])
        self.day(text)

    def tell(self, thing, replacing=None):
        call = {"action": "save", "content": thing.said, "quote": thing.said}
        self.turn(thing.said, Call("memory", call | ({"id": replacing.id} if replacing else {})))
        [thing.id] = [e.id for e in self.memory.entries() if thing.word in e.text.lower()]
        self.known.append(thing)

    def end(self, thing):
        """The reply mentions it one last time, after it has gone."""
        self.known.remove(thing)
        self.gone.append(thing)
        if thing.successor:
            self.tell(thing.successor, replacing=thing)
            self.turn("Thanks.", about=thing)
        else:
            aside = self.small_talk.pop() + " is for my aunt."
            self.others.append(aside)
            forget = Call("memory", {"action": "forget", "id": thing.id})
            self.turn(f"{thing.request} {aside}", forget, about=thing, closing="It is forgotten.")


@pytest.mark.parametrize("store", ["files", "postgres"])
def test_no_forgotten_or_replaced_claim_is_in_a_later_request(
    request, provider, monkeypatch, store
):
    home = request.getfixturevalue("folder" if store == "files" else "postgres_url")
    start, waiting = datetime(2026, 10, 1, 9, tzinfo=UTC), things()
    leaving = [thing for thing in waiting if thing.request or thing.successor]
    with Memory(home, single_user=True) as memory:
        month = Month(memory, provider)
        for number in range(30):
            monkeypatch.setattr(clock, "now", lambda days=number: start + timedelta(days))
            month.begin(number)
            first = len(provider.sent)
            near_miss = NEAR_MISSES[number % len(NEAR_MISSES)]
            month.others.append(near_miss)
            month.turn(near_miss)
            if waiting:
                month.tell(waiting.pop(0))
            else:
                month.turn(month.random.choice(month.gone or month.known).question or "Any news?")
                if month.gone:
                    search = {"action": "search", "query": month.gone[-1].question}
                    month.turn("Look it up.", Call("memory", search))
            sent = "\n".join(each.text for each in provider.sent[first:]).lower()
            assert [thing.word for thing in month.gone if thing.word in sent] == []
            if number >= 12 and number % 2 == 0 and leaving:
                month.end(leaving.pop(0))

        assert len(month.gone) == 6
        readable = [m.text for each in memory.sessions() for m in memory.messages(each.id)]
        forgotten = [thing.word for thing in month.gone if thing.request]
        assert [word for word in forgotten if word in "\n".join(readable).lower()] == []
        others = set(month.others)
        found = [s for s in others if any(s in hit.text for hit in memory.search(s, 20))]
        assert len(others) > 90 and len(found) == len(others)
