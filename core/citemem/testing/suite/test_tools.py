"""The tools, as each host offers and runs them."""

from citemem.testing import call

TOOLS = {"memory", "memory_search", "memory_get", "memory_record", "memory_expand"}


def fields(schema):
    yield schema
    for inner in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        yield from fields(inner)


def own(request):
    return {name: schema for name, schema in request.tools.items() if name.startswith("memory")}


def test_each_schema_is_exported_plain_with_one_type_for_each_field(host):
    tools = own(host.say("Hello.", session="a")[0])
    assert set(tools) == TOOLS
    for schema in tools.values():
        assert schema["type"] == "object"
        for field in fields(schema):
            assert isinstance(field["type"], str)
            assert not {"allOf", "anyOf", "oneOf", "$ref", "$defs"} & set(field)
    search = tools["memory_search"]
    assert set(search["properties"]) == {"keywords", "since", "until", "limit"}
    assert search["properties"]["limit"]["type"] == "integer"
    assert search["required"] == ["keywords"]
    assert "title" in tools["memory_record"]["properties"]["entries"]["items"]["properties"]


def test_the_tools_follow_the_kinds_that_are_on(start):
    [request] = start(kinds=["lesson"]).say("Hello.", session="a")
    assert set(own(request)) == {"memory_search", "memory_get", "memory_record"}
    assert "<memory-" not in request.text


def test_bad_arguments_are_answered_in_words_and_the_turn_goes_on(host):
    good = {"title": "Fine", "keywords": ["a"], "body": "## Fine\nText."}
    cases = [
        (call("memory"), "action"),
        (call("memory", action="shout"), "action"),
        (call("memory", action="save"), "content"),
        (call("memory", action="save", content="Is tall.", colour="red"), "colour"),
        (call("memory_search", keywords=["a"], limit="many"), "limit"),
        (call("memory_get", id="memory-99"), "memory-99"),
        (call("memory_expand", name="nothing#4"), "nothing#4"),
        (call("memory_record", entries=[good, {**good, "title": " "}]), "title"),
    ]
    _, *steps = host.say("Hello.", *(bad for bad, _ in cases), session="a")
    for step, (_, named) in zip(steps, cases, strict=True):
        assert named in step.result
        assert "Traceback" not in step.result
    assert host.memory().entries() == []
