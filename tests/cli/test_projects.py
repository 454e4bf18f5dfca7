from citemem import Memory
from tests.talk import user


def test_projects_are_merged_into_the_repository_you_are_in_and_renamed(citemem, home, shop):
    with Memory(home, user="ada") as memory:
        for number, folder in enumerate(["/gone/tree", r"C:\work\store"]):
            memory.in_directory(folder).log(f"s{number}", [user("Deploy on Tuesdays")])
    merged = citemem("projects", "--user", "ada", "merge", "tree", "store", ".")
    assert merged.status == 0 and f"1 message from /gone/tree to {shop}" in merged.err
    renamed = citemem("projects", "rename", ".", "Shop", "--user", "ada", "--json")
    assert renamed.json == [{"from": shop, "to": "Shop", "entries": 0, "messages": 2}]
    assert citemem("projects", "--user", "ada", "--json").json == [
        {"name": "Shop", "entries": 0, "messages": 2, "current": True}
    ]
    missing = citemem("projects", "merge", "nothing", "Shop")
    assert missing.status == 1 and "no project 'nothing'" in missing.err
