"""An assistant's routine advice, which keeps using the words that the user just did."""

import random
import re

SENTENCES = (
    "Start by writing down what you know about the <>, and what you still have to find out.",
    "It helps to treat the <> and the <> as one decision, since each affects the other.",
    "Many people underestimate how much time the <> takes in the first 3 months.",
    "Review the <> every week, and adjust your plan when the numbers change.",
    "**Compare options for the <>:** ask for at least 2 opinions before you commit.",
    "Keep a simple record of the <>, so that you can see what is working.",
    "If the <> turns out to cost more than expected, look at the <> first.",
    "Talk openly about the <> with everyone involved, and agree on who is responsible.",
    "A good rule is to leave a margin of 10 to 15% for the <>.",
    "Would you like a checklist for the <>, or an example for the <>?",
    "Set a clear date for the <>, and work backwards from it.",
    "Customers and suppliers will notice the <> more than you might think.",
)


def advice(count: int, said: list[str], chance: random.Random) -> str:
    """Mostly about the last of the texts that the user `said`, and sometimes about any other."""

    def topic(_: re.Match[str]) -> str:
        text = said[-1] if chance.random() < 0.7 else chance.choice(said)
        return chance.choice(re.findall(r"\w{4,}", text))

    return " ".join(re.sub("<>", topic, chance.choice(SENTENCES)) for _ in range(count))
