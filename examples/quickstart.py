"""citemem in a minute: no key, no server and no model."""

from tempfile import TemporaryDirectory

from citemem import Memory

with TemporaryDirectory() as folder:
    with Memory(folder, single_user=True) as memory:
        memory.log(
            "monday",
            [
                {"role": "user", "content": "The snapshot tests pass here but fail in CI. Why?"},
                {"role": "assistant", "content": "CI sorts with another locale. Set LC_ALL=C."},
            ],
        )
        memory.record(
            "Pin the locale in CI",
            "## Lesson\nSet `LC_ALL=C` before anything is sorted.",
            keywords=["ci", "locale"],
            outcome="success",
            session="monday",
        )
        memory.log(
            "monday",
            [
                {"role": "user", "content": "Fixed. By the way, I install with pnpm, never npm."},
                {"role": "assistant", "content": "Noted: pnpm from now on."},
            ],
        )
        fact = memory.save("Prefers pnpm to npm.", tags=["tooling"], session="monday")

    # Another day, another process: all that is left is the folder.
    with Memory(folder, single_user=True) as memory:
        print("== Search for 'locale'")
        for hit in memory.search("locale", limit=3):
            print(f"{hit.kind:8} {hit.id:10} {hit.text if hit.kind == 'message' else hit.heading}")

        print("\n== What a model is told when asked 'Why did the snapshot tests fail in CI?'")
        print(memory.prompt("Why did the snapshot tests fail in CI?"))

        print(f"\n== The words behind {fact.text!r}")
        print(memory.expand(fact.id))
