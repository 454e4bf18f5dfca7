"""What search finds in real traffic: repeats, pasted errors, ids, keywords, scores, rerankers."""

import json
import re
from datetime import UTC, datetime, timedelta
from string import ascii_letters

import pytest

from citemem import Host, InvalidInput, Memory
from citemem.search.known_errors import error_lines, seen_before
from tests.talk import user

NOW = datetime(2026, 3, 11, 15, tzinfo=UTC)
PANIC = "panic: quux deadlock in scheduler after 31 retries"
FIX = "The cause was a lock taken twice in the scheduler. Fixed by releasing it before the retry."


def log(memory, session, *turns, days_ago=0):
    """Each turn is its role's first letter, a space and its text. `c` is a step with a call."""
    roles = {"u": "user", "a": "assistant", "c": "assistant", "t": "tool"}
    messages = [
        {"role": roles[turn[0]], "content": turn[2:], "at": NOW - timedelta(days=days_ago)}
        | ({"tool_calls": [{"name": "run", "args": {"cmd": "make"}}]} if turn[0] == "c" else {})
        for turn in turns
    ]
    memory.log(session, messages)


def found(memory, query, **options):
    return [hit.text for hit in memory.search(query, now=NOW, **options)]


def recalled(memory, turn):
    return memory.prompt(turn, session="today", now=NOW).recall


def nightly_backups(memory, runs):
    log(memory, "plan", "u Move the nightly backup to the Oslo server", "a Done.", days_ago=400)
    for day in range(runs):
        report = f"a The nightly backup finished, {4000 + day} files copied."
        log(memory, f"cron{day}", "u Check the nightly backup", report, days_ago=runs - day)


@pytest.mark.parametrize("runs", [48, 300])
def test_repeats_take_one_place_with_a_count(memory, runs):
    nightly_backups(memory, runs)
    hits = memory.search("What did we decide about the nightly backup?", now=NOW)
    assert {hit.text: hit.repeats for hit in hits if "backup" in hit.text} == {
        "Move the nightly backup to the Oslo server": 1,
        "Check the nightly backup": runs,
        f"The nightly backup finished, {3999 + runs} files copied.": runs,
    }
    assert len([hit for hit in hits if "backup" in hit.text]) == 3
    recall = recalled(memory, "What did we decide about the nightly backup?")
    assert "Oslo" in recall
    assert recall.count(f"(said {runs} times) Check the nightly backup") == 1


@pytest.mark.parametrize(
    "stamp",
    [
        "[cron run-{run:04x} {day:%a %d %b %H:%M}]",
        "[job 5c1e{run:04x}-77aa-4b1c-9d2e-0a1b2c3d{run:04x}]",
        "Current time: {day:%A, %B %d, %Y, %I:%M %p}.",
    ],
)
def test_a_schedulers_stamps_and_a_reports_dates_and_ids_hide_no_repeat(memory, stamp):
    log(memory, "plan", "u Send the sales report to Henrik as a PDF", days_ago=400)
    for run in range(40):
        day = NOW - timedelta(days=run, hours=run)
        prompt = f"u {stamp.format(run=run, day=day)} Send the sales report"
        report = f"a The sales report for {day:%A, %d %B} went out as job f{run * 7919:07x}."
        log(memory, f"cron{run}", prompt, report, days_ago=run)
    assert sorted(hit.repeats for hit in memory.search("sales report")) == [1, 40, 40]


def test_a_users_own_dates_and_ids_make_no_repeat(memory):
    said = ["Dentist on Mon 3 May at 9:00", "Dentist on Tue 4 May at 9:30"]
    said += ["[ticket 12] Dentist bill a1b2c3d4", "[ticket 12] Dentist bill e5f6a7b8"]
    log(memory, "chat", *[f"u {text}" for text in said])
    assert sorted(found(memory, "dentist")) == sorted(said)


@pytest.mark.parametrize("turn", ["What's ACME at?", "What is the current price of ACME?"])
def test_what_lay_beside_a_routines_stale_answer_is_not_recalled_in_its_place(memory, turn):
    for day in range(12):
        steps = ["u What's ACME at?", "c ", f't {{"price": {180 + day}}}', f"a It is {180 + day}."]
        log(memory, f"day{day}", *steps, "u Open my calendar", "u thanks", days_ago=day + 2)
    assert recalled(memory, turn) == ""


def test_an_old_reading_is_recalled_only_for_a_turn_that_looks_back(memory):
    for day, sky in enumerate(["Rainy and cold", "Foggy, then rain", "Dry, no rain", "Hail, rain"]):
        steps = ["u Forecast for Graz?", "c ", f"t {sky}", f"a {sky} in Graz.", "u Danke"]
        log(memory, f"day{day}", *steps, days_ago=day + 2)
    assert "assistant" not in (recall := recalled(memory, "Will it rain in Graz tomorrow?"))
    assert "Danke" not in recall
    assert "Hail" in recalled(memory, "Did we have hail in Graz?")


def test_a_chore_with_a_new_number_recalls_no_verdict_on_another(memory):
    log(memory, "old", "u Is the PR ok?", "a Reviewed PR 212: no blockers, so it can be merged.")
    assert recalled(memory, "can you review PR #340?") == ""
    assert "no blockers" in recalled(memory, "can you review PR #212?")


@pytest.mark.parametrize(
    ("printed", "pasted"),
    [
        ("\x1b[31mFAIL\x1b[0m cart > \x1b[1mrounds\x1b[0m half up", "FAIL cart > rounds half up"),
        ("FAIL cart > rounds half up", "\x1b[31mFAIL\x1b[0m cart > rounds half up"),
        (json.dumps({"out": 'ok\npanic: no "quux" here\n'}), 'panic: no "quux" here'),
        (json.dumps({"out": "错误：数据库连接超时"}), "错误：数据库连接超时"),
        (r"cannot open C:\new\tools.cfg", r"cannot open C:\new\tools.cfg"),
        ("Back-off restarting failed pod api-x2k4q", "Back-off restarting failed pod api-p9zzw"),
        ("cannot lock /tmp/tmpab3kd_x/queue", "cannot lock /tmp/tmpq8rt_y/queue"),
        ("ORA-01555: snapshot too old", "ORA-01555: snapshot too old"),
        (
            "x509: certificate signed by unknown authority",
            "certificate signed by unknown authority",
        ),
    ],
)
def test_an_error_is_known_however_it_was_printed(memory, printed, pasted):
    log(memory, "old", "u Get it going", "c ", f"t {printed}", "c ", "t ok", f"a {FIX}")
    assert found(memory, pasted)[:2] == [printed, FIX]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Wi-Fi", "wifi"),
        ("USB-C", "usbc"),
        ("$3,500.", "3500"),
        ("9fceb02d0ae598e95dc970b74767f19372d61af8", "9fceb02"),
        ("9fceb02d0ae598e95dc970b74767f19372d61af8", "9fceb02d0a"),
    ],
)
def test_two_ways_to_write_a_word_find_each_other(memory, one, other):
    log(memory, "chat", f"u First: {one}", "u Unrelated: 9fceb99 and 35 wires", f"u Then: {other}")
    for query in (one, other):
        assert sorted(found(memory, query)) == [f"First: {one}", f"Then: {other}"]


def test_a_users_bare_word_is_recalled_only_as_an_answer(memory):
    log(
        memory,
        "a",
        "a Do you eat shellfish?",
        "u Nope",
        "a I will leave shellfish out.",
        "u Thanks",
    )
    recall = recalled(memory, "Do I eat shellfish?")
    assert "Nope" in recall and "Thanks" not in recall


def test_a_number_or_a_date_picks_out_one_of_the_repeats(memory):
    nightly_backups(memory, 20)
    assert "4007 files" in found(memory, "backup with 4007 files")[0]
    assert "4017 files" in found(memory, "How many files were copied 3 days ago?")[0]


def test_chinese_repeats_take_one_place(memory):
    log(memory, "plan", "u 把每晚的备份迁到上海机房", days_ago=60)
    for day in range(30):
        log(
            memory, f"c{day}", "u 检查每晚的备份", f"a 备份完成，共{day + 70}个文件。", days_ago=day
        )
    hits = memory.search("每晚的备份是怎么决定的？", now=NOW)
    assert sorted(hit.repeats for hit in hits) == [1, 30, 30]


def test_a_forgotten_or_erased_repeat_leaves_the_count(memory):
    nightly_backups(memory, 5)
    memory.erase_session("cron4")
    [report] = [hit for hit in memory.search("files copied") if "copied" in hit.text]
    assert (report.repeats, report.session) == (4, "cron3")


@pytest.fixture
def debugged(memory):
    noise = "".join(f"ok   example.com/shop/pkg{n}  0.{n}s\n" for n in range(110))
    steps = [f"t {noise}{PANIC}\n{noise}", "c Let me read the scheduler.", "t func run() {}"]
    log(memory, "bug", "u run the tests", "c Running them.", *steps, f"a {FIX}", days_ago=9)
    for day in range(8):
        talk = f"u is a deadlock in the {'scheduler ' * day}likely to panic quux after retries"
        log(memory, f"talk{day}", talk, "a It may be.", days_ago=day)
    return memory


@pytest.mark.parametrize(
    "pasted",
    [
        PANIC,
        PANIC.replace("31", "7"),
        f"the build broke again:\n\n  {PANIC}\nexit status 2\n\nany idea?",
        f"I get `{PANIC}` when I start it, why?",
        f"why do I see this: {PANIC}",
        f"又报错了：{PANIC}",
    ],
)
def test_a_pasted_error_finds_where_it_was_seen_and_then_its_fix(debugged, pasted):
    assert [hit.ref for hit in debugged.search(pasted)[:2]] == ["bug#3", "bug#6"]
    recall = recalled(debugged, pasted)
    assert recall.index("quux deadlock in scheduler") < recall.index("taken twice")
    assert len(recall) < 1300


def test_an_error_is_known_only_by_its_own_line_and_outside_what_is_skipped(debugged):
    def look_up(text, skip=None):
        return debugged._store.read(lambda reader: seen_before(reader, text, skip))

    known = look_up(f"go test\n{PANIC}\nFAIL")
    assert (known.line, known.message.ref, known.fix.text) == (PANIC, "bug#3", FIX)
    assert look_up("panic: scheduler deadlock in quux") is None
    assert look_up(PANIC, skip=("bug", 1)) is None
    assert look_up(PANIC, skip=("bug", 5)).fix is None


def test_error_lines_are_told_from_ordinary_output():
    errors = [
        "TypeError: x is not a function",
        "main.go:14:2: imported and not used",
        "连接数据库失败",
    ]
    assert error_lines("\n".join(["compiled 14 modules", *errors, "FAIL", "done"])) == errors


def test_a_pasted_sentence_finds_the_long_reply_that_holds_it(memory):
    sentence = "Rotate the tyres before the first frost arrives"
    log(memory, "long", "u cars", f"a {'General remarks on upkeep. ' * 150}{sentence}.", days_ago=5)
    log(memory, "short", "u When the frost arrives, do I first rotate my tyres")
    assert memory.search(sentence)[0].ref == "long#2"


@pytest.mark.parametrize("wording", ["{}", "what does {} say?", "打开 {} 看看"])
def test_an_id_or_a_ref_finds_that_one_first(memory, wording):
    for number in range(1, 4):
        memory.record(f"Memory use {4 - number}", "memory 2 memory 2", keywords=["ram"])
    log(memory, "chat-1", "u chat 1 or chat 2 about memory 2", "a Quinces ripen late.")
    fact = memory.save("Keeps bees.")
    for id in ("memory-2", "chat-1#2", fact.id):
        assert memory.search(wording.format(id))[0].id == id


def test_a_notes_name_finds_it_first(folder):
    (folder / "_user").mkdir(parents=True)
    for name, description in [("review-day", "Mondays"), ("other", "The review day review day")]:
        head = f'{{"name":"{name}","description":"{description}","type":"user","citations":[]}}'
        (folder / "_user" / f"{name}.md").write_text(f"<!-- dsh-memory: {head} -->\n\nBody\n")
    with Memory(folder, single_user=True) as memory:
        assert memory.search("review-day")[0].id == "review-day"


def test_a_ref_finds_nothing_in_another_project(memory):
    log(memory.scoped(project="rival"), "chat-1", "u The merger is secret.")
    log(memory.scoped(project="acme"), "mine", "u Hello there.")
    assert memory.scoped(project="acme").search("chat-1#1") == []


@pytest.mark.parametrize(
    ("keyword", "question"),
    [
        ("pgbouncer", "Why would the orders service drop connections under load with pgbouncer?"),
        ("connection pool", "Why would the orders service exhaust its connection pool under load?"),
        ("连接池", "orders service 在 load 很高的时候为什么连接池会断？"),
    ],
)
def test_a_lesson_with_a_keyword_of_a_long_question_is_above_messages(memory, keyword, question):
    lesson = memory.record("Turn off prepared statements", "They break.", keywords=[keyword])
    memory.record("Unrelated", "Nothing.", keywords=["pool table", "连衣裙"])
    for n, word in enumerate("abcdefghijklmnopqrstuvwxyz"):
        log(memory, f"s{n}", f"u the orders service would drop connections under load {word * 3}")
    hits = memory.search(question)
    assert [hit.id for hit in hits if hit.kind == "lesson"][:1] == [hits[0].id] == [lesson.id]
    assert "prepared statements" in recalled(memory, question).splitlines()[2]


@pytest.mark.parametrize(
    "turn",
    ["I did a rebase, this may break things", "the last march of retries did it", "this may be 2"],
)
def test_a_word_that_is_also_a_month_is_no_period(memory, turn):
    for month in (3, 5):
        at = datetime(2025, month, 9, tzinfo=UTC)
        memory.log(f"m{month}", [{"role": "user", "content": "We planted dahlias.", "at": at}])
    assert found(memory, turn) == []
    assert recalled(memory, turn) == ""
    assert "dahlias" in recalled(memory, "What did we do last May?")


def test_an_exact_chinese_word_is_above_its_characters_apart(memory):
    log(memory, "one", "u 周末我妹妹去上了一节很有意思的陶艺体验课，回来很开心", days_ago=9)
    log(memory, "two", "u 陶瓷和艺术", "a 陶瓷艺术", days_ago=1)
    assert "陶艺" in found(memory, "陶艺")[0]


@pytest.mark.parametrize(
    "turn",
    [
        "commit please, then push and open a PR",
        "can you run the tests and then commit?",
        "提交代码，然后推送",
    ],
)
def test_a_routine_request_recalls_no_old_verdict(memory, turn):
    steps = "u commit and push", "a All tests pass.", "a Pushed the commit. PR #90: ready to merge"
    log(
        memory, "old", "u rename the flag", "a Renamed.", *steps, "a 代码已提交并推送。", days_ago=3
    )
    assert recalled(memory, turn) == ""
    assert "PR #90" in recalled(memory, "Which PR did we push the commit to?")


def test_a_routine_request_still_recalls_a_lesson_about_it(memory):
    memory.record("Sign every commit", "The hook refuses others.", keywords=["commit"])
    assert "Sign every commit" in recalled(memory, "commit please, then push")


@pytest.mark.parametrize(
    "turn",
    [
        "What's 15% of 80?",
        "What's the weather today?",
        "what's the weather like",
        "今天天气怎么样？",
    ],
)
def test_old_tool_output_calls_and_acknowledgements_are_not_recalled(memory, turn):
    for day in range(1, 31):
        sky = ["sunny", "rainy", "foggy", "windy", "icy"][day % 5]
        output = f't {{"weather": "{sky}", "city": "Leeds", "rain": "15%", "humidity": 80}}'
        reply = f"a The weather in Leeds today is {sky}, with a 15% chance of rain. 天气{day}度"
        turns = "u What's the weather today?", "c ", output, reply, "u I like it", "a Noted."
        log(memory, f"day{day}", *turns, days_ago=day)
    recall = recalled(memory, turn)
    assert not [text for text in ("Leeds", "[calls", "Noted") if text in recall]


def test_a_step_is_recalled_without_its_calls(memory):
    finding = "The invoice total drifts because each line is rounded to whole cents before summing"
    log(memory, "old", "u look", f"c {finding}, and the discount gets applied afterwards.", "t ok")
    recall = recalled(memory, "Why does the invoice total drift?")
    assert finding in recall
    assert "[calls" not in recall


def test_scores_fall_with_rank_and_are_never_stored(memory):
    log(memory, "a", "u The quince tree needs pruning.", "a Any tree does.", days_ago=3)
    log(memory, "b", "u The quince tree is now pruned.")
    fact = memory.save("Has a quince tree.")
    hits = memory.search("Does the quince tree need pruning?")
    scores = [hit.score for hit in hits]
    assert len(scores) == 4 and scores == sorted(scores, reverse=True)
    assert 0 < scores[-1] < scores[0] <= 1
    [hit] = [hit for hit in hits if hit.kind == "fact"]
    assert (hit, hit.version, fact.score) == (fact, fact.version, None)


@pytest.mark.parametrize(
    "reranker",
    [
        lambda query, hits: sorted(hits, key=lambda hit: -len(hit.text)),
        lambda query, hits: [len(hit.text) for hit in hits],
    ],
)
def test_a_reranker_chooses_among_more_hits_than_the_limit(home, reranker):
    with Memory(home, single_user=True, reranker=reranker) as memory:
        for count in range(12):
            log(memory, f"s{count}", "u plum" + " and more" * count, days_ago=count)
        assert [hit.session for hit in memory.search("plum", limit=2)] == ["s11", "s10"]


def test_a_reranker_runs_after_the_read_and_can_add_no_hit(home):
    def reranker(query, hits):
        return [memory.save(f"Looked for {query} once."), *hits, *hits]

    with Memory(home, single_user=True, reranker=reranker) as memory:
        log(memory, "s", "u plum jam")
        assert found(memory, "plum") == ["plum jam"]
        assert len(memory.entries("fact")) == 1


@pytest.mark.parametrize("reply", [None, ["best"], [0.5, 0.2]])
def test_a_rerankers_wrong_reply_is_named(folder, reply):
    with Memory(folder, single_user=True, reranker=lambda query, hits: reply) as memory:
        log(memory, "s", "u plum jam")
        with pytest.raises(InvalidInput, match="A reranker returns"):
            memory.search("plum")


def plum_recipes(memory):
    for days_ago, dish in enumerate(["jam", "tart", "wine"]):
        log(memory, dish, f"u My plum {dish} needs sugar", days_ago=days_ago + 1)


def dishes(recall):
    return re.findall(r"plum (\w+) needs", recall)


@pytest.mark.parametrize(
    "recall_for",
    [recalled, lambda memory, turn: Host(memory).conversation("today").next_step(turn).recall],
)
def test_a_reranker_orders_and_drops_what_is_recalled(home, recall_for):
    def oldest_without_tart(query, hits):
        memory.save(f"Was offered {len(hits)} hits.")  # a write would fail inside a read
        return sorted([hit for hit in hits if "tart" not in hit.text], key=lambda hit: hit.at)

    with Memory(home, single_user=True, reranker=oldest_without_tart) as memory:
        plum_recipes(memory)
        assert dishes(recall_for(memory, "What do my plums need?")) == ["wine", "jam"]


def test_what_is_erased_while_the_reranker_runs_is_not_recalled(home):
    def erasing(query, hits):
        memory.erase_session("jam")
        return hits

    with Memory(home, single_user=True, reranker=erasing) as memory:
        plum_recipes(memory)
        assert dishes(recalled(memory, "What do my plums need?")) == ["tart", "wine"]


def test_recall_goes_on_in_its_own_order_if_the_reranker_fails(folder, caplog):
    with Memory(folder, single_user=True, reranker=lambda query, hits: 1 / 0) as memory:
        plum_recipes(memory)
        assert dishes(recalled(memory, "What do my plums need?")) == ["jam", "tart", "wine"]
        assert recalled(memory, "ok, thanks") == ""
    assert caplog.text.count("The reranker failed") == 1


@pytest.fixture
def long_project(memory):
    """Enough work with an agent that any turn's words are in memory."""
    for n in range(40):
        part = f"{'abcdefgh'[n % 8]}{'qrstu'[n % 5]}module"
        steps = [f"c Reading the {part} export.", "t ok", "c Editing.", "t ok"]
        log(memory, f"s{n}", f"u tune {part}", *steps, f"a Tuned {part}.", days_ago=50 - n)
    for n in range(7):
        said = f"a The invoice export rounds {'each line ' * n}totals in the ledger currency."
        log(memory, f"invoice{n}", said, days_ago=9 - n)
    return memory


def test_a_request_to_an_agent_gets_few_short_lines_and_the_last_report(long_project):
    report = "Finished the webhook: " + " ".join(f"piece{letter}" for letter in ascii_letters)
    log(long_project, "before", "u add a webhook", f"a {report}", "u thanks", days_ago=0.1)
    recall = recalled(long_project, "can you make the invoice export round ledger totals half up?")
    assert recall.count("[invoice") == 4
    assert "Finished the webhook" in recall
    assert len(recall) < 1000


def test_a_turn_that_the_running_session_already_covers_recalls_nothing(long_project):
    turn = "round the invoice export totals"
    assert "ledger currency" in recalled(long_project, turn)
    work = [f"a The invoice export will round totals, step {letter}." for letter in ascii_letters]
    log(long_project, "today", *work, "u go on")
    assert recalled(long_project, turn) == ""


def test_a_session_that_is_under_way_is_not_interrupted_in_a_new_store_either(memory):
    steps = ["c Reading.", "t ok"]
    log(memory, "first", "u look at exports", *steps * 2, "a The invoice export rounds its totals.")
    turn = "round the invoice export totals"
    assert "rounds its totals" in recalled(memory, turn)
    log(memory, "today", *steps * 12, "a The invoice export will round totals.", f"u {turn}")
    assert recalled(memory, turn) == ""


@pytest.mark.parametrize(("sessions", "recalls"), [(1, True), (30, False)])
def test_words_that_one_session_dwelt_on_recall_it_and_scattered_ones_do_not(
    long_project, sessions, recalls
):
    for n, letter in enumerate(ascii_letters[:30]):
        said = f"a The webhook retries, as seen in piece{letter}{n}."
        log(long_project, f"hook{n % sessions}", said, "t ok", days_ago=2)
    log(long_project, "today", *["c Reading.", "t ok"] * 4, "a Next is the webhook.")
    assert bool(recalled(long_project, "make the webhook retries slower")) is recalls


@pytest.mark.parametrize(
    "standing", ["Always give me metric units.", "I prefer grams to cups and spoons."]
)
def test_a_standing_wish_is_found_by_the_talk_around_it(memory, standing):
    for n in range(150):
        dish = f"dish{ascii_letters[n % 26]}{ascii_letters[n // 26]}"
        log(memory, f"s{n}", f"u {dish}?", f"a {'Stir it well. ' * 30}A bread recipe: {dish}.")
    log(memory, "wish", f"u {standing}", f"a {'Stir it well. ' * 40}So for any bread recipe.")
    assert standing in found(memory, "How should I scale my bread recipe?")
    assert standing not in found(memory, "bread")


@pytest.mark.parametrize(
    ("turn", "recalls"),
    [
        ("The RSS feed has wrong dates since I upgraded Hugo. Tell me what changed.", False),
        ("Add refunds to checkout today. Remind me what we did about the Stripe webhook.", False),
        ("I'm signing up for a half marathon and need a training plan, given my knee.", True),
    ],
)
def test_a_long_request_recalls_nothing_for_a_routine_word_or_a_passing_today(
    memory, turn, recalls
):
    memory.log("run", [user("My left knee hurts after long runs. I may have to change shoes.")])
    for number, text in enumerate(["I like lentil soup.", "The fig needs a pot.", "Rates fell."]):
        memory.log(f"chat-{number}", [user(text)])
    assert ("knee" in memory.prompt(turn).recall) == recalls
