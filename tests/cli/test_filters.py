def test_metadata_is_json_or_text(citemem):
    pairs = ["n=7", 'code="7"', "zip=01234", "v=1.10", "paid=true", "url=a=b", "x=NaN", "none="]
    saved = citemem("save", "Keeps bees.", "--json", *(f"--metadata={pair}" for pair in pairs))
    assert list(saved.json["metadata"].values()) == [
        7,
        "7",
        "01234",
        "1.10",
        True,
        "a=b",
        "NaN",
        "",
    ]
    refused = citemem("save", "Keeps bees.", "--metadata", "paid")
    assert (refused.status, "like channel=email" in refused.err) == (2, True)


def test_list_and_search_take_filters(citemem, memory):
    memory.save("Bees need water.", tags=["care"], metadata={"hive": 7})
    memory.save("Bees need shade.", metadata={"hive": "8"})
    said = {"role": "user", "content": "Bees swarmed.", "at": "2022-03-10", "metadata": {"hive": 7}}
    memory.log("s", [said])

    def found(*arguments):
        return sorted(each["text"].split()[-1] for each in citemem(*arguments, "--json").json)

    assert found("list", "--tag", "care,food") == found("list", "--where", "hive=7") == ["water."]
    assert found("list", "--where", "hive=7", "--where", "hive=8") == ["shade.", "water."]
    assert found("search", "bees", "--where", "hive=7") == ["swarmed.", "water."]
    assert found("search", "bees", "--role", "user") == ["swarmed."]
    assert found("search", "bees", "--until", "2022-03-10") == ["swarmed."]
    assert found("search", "bees", "--since", "2022-03-11") == ["shade.", "water."]
    assert "Nothing matches" in citemem("list", "--tag", "none").err
    assert "cannot read the time" in citemem("list", "--since", "lately").err
    assert citemem("list", "--forgotten", "--tag", "care").status == 2


def test_an_expired_entry_is_marked(citemem):
    id = citemem("save", "Hold deliveries.", "--expires", "2022-03-10").out.strip()
    citemem("record", "Use the spare", "Body.", "-k", "ci", "--expires", "2999-01-01")
    assert "Hold deliveries. (expired 2022-03-10)" in citemem("list").out
    assert "(expires 2999-01-01)" in citemem("list").out
    assert "2022-03-10 23:59" in citemem("show", id).out
    shown = citemem("show", id, "--json").json
    assert (shown["expired"], shown["expires"][:10]) == (True, "2022-03-10")
    assert "Hold" not in citemem("prompt").out
