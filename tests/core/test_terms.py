from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from citemem import clock
from citemem.index.terms import content_terms, terms
from citemem.render.excerpt import excerpt
from citemem.search.query.dates import named_period

WEDNESDAY = datetime(2026, 3, 11, 15, tzinfo=UTC)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Café", "cafe"),
        ("cafe\u0301", "CAFÉ"),
        ("ＰＮＰＭ", "pnpm"),
        ("Straße", "strasse"),
        ("Łódź", "lodz"),
        ("painted", "paintings"),
        ("bought", "buying"),
        ("children", "child"),
        ("Ada’s", "Ada"),
        ("colour", "color"),
        ("книги", "книга"),
        ("ｶﾀｶﾅ", "カタカナ"),
    ],
)
def test_two_ways_to_write_a_word_give_one_term(one, other):
    assert terms(one) == terms(other) != []


@pytest.mark.parametrize(
    ("text", "part"),
    [
        ("src/app/getUserById.ts:42", "getUserById.ts"),
        ("src/app/getUserById.ts:42", "src/app/getUserById.ts"),
        ("getUserById", "user id"),
        ("HTTPServerError", "server"),
        ("tests.test_due_date.py", "test_due_date"),
        (r"C:\Users\ada\notes.md", "notes.md"),
        ("我妹妹在成都学陶艺", "陶艺"),
        ("毎朝緑茶を飲みます", "緑茶"),
        ("我用pnpm装依赖", "pnpm"),
        ("저는 커피를 좋아해요", "커피"),
        ("ฉันชอบกาแฟมาก", "กาแฟ"),
        ("मुझे चाय पसंद है", "चाय"),
        ("shipped🎉", "🎉"),
    ],
)
def test_a_text_has_every_term_of_its_parts(text, part):
    assert set() < content_terms(part) <= content_terms(text)


@pytest.mark.parametrize(("one", "other"), [("C++", "C#"), ("か", "が"), ("3.10", "3.12")])
def test_different_things_keep_different_terms(one, other):
    assert set(terms(one)) != set(terms(other))


def test_content_terms_leave_out_stop_words():
    assert content_terms("What is it that I don't use?") == {"use"}


@given(st.text(st.characters(exclude_categories=())))
def test_any_text_gives_terms_that_a_database_takes(text):
    for term in terms(text):
        assert 0 < len(term.encode()) <= 256
        assert "\0" not in term


@pytest.mark.parametrize(
    ("text", "first", "days"),
    [
        ("what broke yesterday?", "2026-03-10", 1),
        ("the day before yesterday", "2026-03-09", 1),
        ("last week", "2026-03-02", 7),
        ("last weekend", "2026-03-07", 2),
        ("last Friday", "2026-03-06", 1),
        ("last month", "2026-02-01", 28),
        ("three days ago", "2026-03-08", 1),
        ("in the last 2 weeks", "2026-02-25", 15),
        ("on 8th May, 2023", "2023-05-08", 1),
        ("on May 8, 2023", "2023-05-08", 1),
        ("2025-12-24", "2025-12-24", 1),
        ("December 2025", "2025-12-01", 31),
        ("in 2024", "2024-01-01", 366),
        ("上周我买了什么", "2026-03-02", 7),
        ("上周五", "2026-03-06", 1),
        ("前天", "2026-03-09", 1),
        ("三天前", "2026-03-08", 1),
        ("上个月", "2026-02-01", 28),
        ("去年十二月", "2025-12-01", 31),
        ("2025年3月8日", "2025-03-08", 1),
        ("先週", "2026-03-02", 7),
    ],
)
def test_a_query_can_name_a_period(text, first, days):
    start = datetime.fromisoformat(first).replace(tzinfo=UTC)
    expected = clock.micros(start), clock.micros(start + timedelta(days))
    assert named_period(text, WEDNESDAY).spans == [expected]


@pytest.mark.parametrize("text", ["you may go", "port 2024", "2026-13-45", "marketing", "以前"])
def test_what_only_looks_like_a_date_is_none(text):
    assert named_period(text, WEDNESDAY) is None


def test_yesterday_is_that_of_the_one_who_asks():
    tokyo = WEDNESDAY.astimezone(timezone(timedelta(hours=9)))
    [(start, _)] = named_period("yesterday", tokyo).spans
    assert start == clock.micros(datetime(2026, 3, 10, 15, tzinfo=UTC))


@pytest.mark.parametrize("filler", ["nothing here ", "没有别的内容，", "x"])
@pytest.mark.parametrize("repeats", [200, 20_000])
def test_an_excerpt_shows_the_match_wherever_it_lies(filler, repeats):
    text = f"{filler * repeats} the Zébra crossing {filler * repeats}"
    shown = excerpt(text, content_terms("zebra crossings"), 100)
    assert "Zébra crossing" in shown
    assert shown.startswith("…") and shown.endswith("…")


@given(st.text(max_size=400), st.integers(20, 200))
def test_an_excerpt_keeps_to_its_limit(text, limit):
    assert len(excerpt(text, content_terms(text[-9:]), limit).encode()) <= limit
