"""What providers need of the tools: strict mode, its filler, and names that do not clash."""

import re

import jsonschema
import pytest

from citemem import InvalidInput, Memory
from tests.talk import user

GEMINI_KEYWORDS = {"type", "description", "properties", "required", "items", "enum"}


def parts(schema):
    yield schema
    for inner in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        yield from parts(inner)


def filled(schema, given):
    """The arguments as strict mode makes a model send them."""
    if schema["type"] == "object":
        given = given or {}
        return {name: filled(each, given.get(name)) for name, each in schema["properties"].items()}
    if schema["type"] == "array":
        return [filled(schema["items"], item) for item in given or []]
    if given is not None:
        return given
    if "enum" in schema:
        return "unknown" if "unknown" in schema["enum"] else schema["enum"][0]
    return 0 if schema["type"] == "integer" else ""


def call_strictly(memory, tool, **given):
    [schema] = [each.strict_parameters for each in memory.tools() if each.name == tool]
    jsonschema.validate(arguments := filled(schema, given), schema)
    return memory.call(tool, arguments, session="s")


def test_schemas_suit_gemini_as_they_are_and_strict_mode_on_request(memory):
    for tool in memory.tools():
        for part in parts(tool.strict_parameters):
            if part["type"] == "object":
                assert part["required"] == list(part["properties"])
                assert part["additionalProperties"] is False
        for part in parts(tool.parameters):
            assert part.keys() <= GEMINI_KEYWORDS and all(part.get("enum", []))


def test_filler_changes_the_answer_of_no_reading_tool(memory):
    memory.log("s", [user("I keep bees and goats.")])
    bees = memory.save("Keeps bees.", session="s")
    memory.save("Keeps goats.")
    for tool, given in [
        ("memory", {"action": "list"}),
        ("memory", {"action": "search", "query": "keeps"}),
        ("memory_search", {"keywords": ["keeps"]}),
        ("memory_expand", {"name": bees.id}),
        ("memory_expand", {"name": "s#1"}),
    ]:
        answer = call_strictly(memory, tool, **given)
        assert answer == memory.call(tool, given, session="s") and "bees" in answer


@pytest.mark.parametrize("tags", [[], [""], [" ", None], "", "[]", None])
def test_a_fact_corrected_with_empty_tags_stays_pinned(memory, tags):
    fact = memory.save("Is allergic to kiwi.", tags=["pinned"])
    memory.log("s", [user("I am allergic to mango.")])
    given = {"content": "Is allergic to mango.", "quote": "I am allergic to mango", "id": fact.id}
    memory.call("memory", {"action": "save", **given, "tags": tags, "query": " "}, session="s")
    assert (memory.get(fact.id).text, memory.get(fact.id).tags) == (given["content"], ["pinned"])


def test_filler_enums_leave_a_corrected_entrys_outcome_and_project_alone(memory):
    shop = memory.scoped(project="shop")
    lesson = shop.record("Pin the locale", "Set LANG.", outcome="success", scope="project")
    fact = shop.save("Deploys on Mondays.", scope="project")
    shop.log("s", [user("Pin the locale: set LC_ALL. We deploy on Tuesdays.")])
    change = {"id": lesson.id, "title": lesson.title, "keywords": ["locale"], "body": "Set LC_ALL."}

    call_strictly(shop, "memory_record", entries=[change])
    call_strictly(shop, "memory", action="save", id=fact.id, content="We deploy on Tuesdays.")

    lesson, fact = shop.get(lesson.id), shop.get(fact.id)
    assert (lesson.text, lesson.outcome, lesson.project) == ("Set LC_ALL.", "success", "shop")
    assert (fact.rev, fact.project) == (2, "shop")


def test_a_citation_index_of_minus_one_shows_every_citation(memory):
    for session in ("a", "b"):
        memory.log(session, [user(f"I keep bees, said in {session}.")])
        fact = memory.save("Keeps bees.", session=session)
    shown = call_strictly(memory, "memory_expand", name=fact.id, citation_index=-1)
    assert "said in a" in shown and "said in b" in shown


def test_a_prefix_renames_the_tools_wherever_a_model_reads_of_them(home):
    with Memory(home, tool_prefix="cite_") as memory:
        names = {tool.name for tool in memory.tools()}
        assert {"cite_memory", "cite_memory_search"} <= names
        assert set(re.findall(r"`(\w+)`", memory.prompt().guidance)) == names
        memory.save("Keeps bees.")
        assert "Keeps bees." in memory.call("cite_memory", {"action": "list"})
        assert "cite_memory_expand" in memory.call("cite_memory_get", {"id": "chat#1"})
        assert "There are: cite_memory, " in memory.call("memory", {"action": "list"})


@pytest.mark.parametrize("prefix", ["my tools ", "1_", "a.b", "记", "x" * 41, 7])
def test_a_prefix_that_a_provider_would_refuse_is_refused_at_once(tmp_path, prefix):
    with pytest.raises(InvalidInput, match="tool_prefix"):
        Memory(tmp_path, tool_prefix=prefix)
