import pytest

from citemem.index.claims import content_words, is_negated, related
from citemem.text.sentences import covering, sentences


@pytest.mark.parametrize(
    "parts",
    [
        ["Dr. Whitlock is at a.example, in flat 3.", 'She said "go."', "Really?!"],
        ["1. First item", "2. Second, e.g. this"],
        ["我不吃香菜。", "你呢？", "好!", "走吧"],
        ["So am I.", "Version 3.9 works."],
    ],
)
def test_text_is_split_into_sentences(parts):
    text = ("\n" if parts[0][0].isdigit() else " " if parts[0].isascii() else "").join(parts)
    assert [text[start:end] for start, end in sentences(text)] == parts


def test_a_span_is_widened_to_the_sentences_that_it_lies_in():
    assert covering("One two. Three four. Five.", (4, 14)) == [(0, 8), (9, 20)]


def test_framing_and_negation_are_not_content():
    assert content_words("The user never likes tea.") == content_words("tea")
    assert all(map(is_negated, ["I can’t swim", "i dont swim", "我不吃香菜", "kein Fleisch"]))
    assert not any(map(is_negated, ["I want a font", "我特别喜欢茶", "这家店不错"]))


def test_texts_are_related_by_a_word_but_not_by_one_character():
    assert related("my kiwi allergy", "Is allergic to nuts") and related("花生过敏", "不吃花生")
    assert not related("Prefers tea", "Prefers trains") and not related("花生", "学生")
