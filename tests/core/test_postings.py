import random

from hypothesis import given
from hypothesis import strategies as st

from citemem import Memory
from citemem.index import postings
from citemem.stores.files.sqlite import postings as sqlite_postings

RUNS = st.lists(st.lists(st.integers(0, 400), min_size=1, max_size=150).map(sorted), min_size=1)


@given(RUNS)
def test_merged_runs_are_their_postings_sorted(runs):
    packed = list(map(postings.pack, runs))
    assert list(postings.merged(packed)) == sorted(each for run in runs for each in run)
    assert list(postings.unpack(postings.extended(packed[0], packed[-1]))) == sorted(
        runs[0] + runs[-1]
    )


def test_an_index_that_grew_turn_by_turn_finds_what_one_made_afresh_does(folder, monkeypatch):
    monkeypatch.setattr(sqlite_postings, "_SHORT_RUN_BYTES", 32)
    chance, words = random.Random(0), ["tea", "otter", "violin", "harbour"]

    def results():
        return {word: [hit.ref for hit in memory.search(word, 500)] for word in words}

    with Memory(folder, single_user=True) as memory:
        for turn in range(120):
            texts = [f"{chance.choice(words)} {turn}-{n}" for n in range(chance.choice([1, 1, 9]))]
            memory.log(chance.choice("abcd"), [{"role": "user", "content": t} for t in texts])
            memory.search("tea")
            if turn % 50 == 49:
                memory.erase_session("b")
        grown = results()
        memory.reindex()
        assert grown == results()
        assert all(len(refs) > 30 for refs in grown.values())
