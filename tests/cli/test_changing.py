import pytest

from tests.core.transfer_samples import exchange, said


def test_save_prints_the_id_of_a_user_wide_fact(citemem, memory):
    id = citemem("save", "Prefers", "pnpm.", "-t", "tools,pinned", "-t", "js").out.strip()

    fact = memory.get(id)
    assert (fact.text, fact.tags, fact.project) == (
        "Prefers pnpm.",
        ["tools", "pinned", "js"],
        None,
    )


def test_scope_keeps_a_fact_to_the_repository(citemem, shop):
    assert citemem("save", "-", "--scope", "project", "--json", stdin="Hi").json["project"] == shop


def test_record_takes_its_body_from_stdin(citemem, memory):
    result = citemem(
        "record", "Pin it", "-k", "ci, sort", "--outcome", "success", stdin="## A\nb\n"
    )

    lesson = memory.get(result.out.strip())
    assert (lesson.text, lesson.keywords, lesson.outcome) == ("## A\nb", ["ci", "sort"], "success")


def test_forget_takes_other_words(citemem, memory):
    memory.log("s", [{"role": "user", "content": "They doubled my Zoloft. I keep bees."}])
    id = memory.save("Takes sertraline.").id
    assert citemem("forget", id, "--other-word", "SSRI", "--other-word", "Zoloft").status == 0
    assert memory.messages("s")[0].text == "I keep bees."


def test_delete_forgets_and_restore_undoes_it(citemem, memory):
    id = memory.save("Keeps bees.").id

    assert citemem("delete", id, "unknown").status == 1
    assert memory.entries()
    assert citemem("delete", id).status == 0
    assert (memory.entries(), citemem("list", "--forgotten").out.split()[0]) == ([], id)
    assert citemem("restore", id).status == 0
    assert memory.get(id).text == "Keeps bees."


@pytest.mark.parametrize(("answer", "erased"), [("y\n", True), ("n\n", False), ("", False)])
def test_erase_asks_first(citemem, memory, answer, erased):
    memory.log("chat", exchange("I live at 8 Heron Quay."))
    id, other = (memory.save(text, session="chat").id for text in ("Heron Quay", "By water"))

    result = citemem("erase", id, stdin=answer)

    assert f"{id} (Heron Quay)" in result.err
    assert (result.status == 0, said(memory) == [], other in result.err) == (erased,) * 3


def test_erase_says_how_many_other_messages_it_cut(citemem, memory):
    memory.log("chat", exchange("Hello. I live at 8 Heron Quay."))

    result = citemem("erase", memory.save("Lives at 8 Heron Quay.").id, "--yes")

    assert "0 messages" in result.err and "from 1 other message." in result.err
    assert memory.messages("chat")[0].text == "Hello."


def test_erasing_a_session_reaches_every_project(citemem, memory, shop):
    for project in (shop, "farm"):
        memory.scoped(project=project).log("chat", exchange(f"In {project}."))

    assert citemem("erase", "--session", "chat", "--yes", "--json").json["messages"] == 2
    assert said(memory) == []


def test_erasing_everything_spares_other_users(citemem, memory):
    for view in (memory, memory.scoped(user="ada")):
        view.save("Keeps bees.")

    assert citemem("erase", "--yes").status == 2
    assert citemem("erase", "--everything", "--project", "shop", "--yes").status == 2
    assert citemem("erase", "--everything", "--user", "ada", "--yes").status == 0
    assert (len(memory.entries()), memory.users()) == (1, [])
