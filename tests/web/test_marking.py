from hypothesis import given
from hypothesis import strategies as st

from citemem_web.highlight import Run, difference

texts = st.lists(st.sampled_from(["tea", "a", " ", "\n", "茶", ".", "é"]), max_size=40).map("".join)


@given(texts, texts)
def test_a_diff_holds_both_texts(old, new):
    runs = difference(old, new)
    assert "".join(run.text for run in runs if run.style != "ins") == old
    assert "".join(run.text for run in runs if run.style != "del") == new


def test_text_without_spaces_is_compared_by_character():
    assert difference("我喜欢绿茶", "我喜欢红茶") == [
        Run("我喜欢"),
        Run("绿", "del"),
        Run("红", "ins"),
        Run("茶"),
    ]


def test_one_change_in_a_long_body_is_shown_without_the_rest():
    body = "".join(f"Step {n}.\n" for n in range(15_000))
    runs = difference(body, body.replace("Step 7000.", "Skip 7000."))
    assert [run for run in runs if run.style in ("del", "ins")] == [
        Run("Step", "del"),
        Run("Skip", "ins"),
    ]
    assert sum(len(run.text) for run in runs) < 1200


def test_hundreds_of_rewritten_lines_are_compared_whole():
    old, new = (
        "".join(f"{words * 48}\nKept {n}.\n" for n in range(450)) for words in ("x a ", "a y ")
    )
    assert {run.text.strip() for run in difference(old, new) if run.style == "del"} == {
        ("x a " * 48).strip()
    }
