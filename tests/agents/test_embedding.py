"""The hooks, with a store that names an embedder."""

from citemem import Memory
from tests.core.agent_sessions import Claude
from tests.dsh.harness import until


def test_a_long_turn_is_embedded_with_hooks_alone(machine, model_folder):
    machine.store.mkdir(mode=0o700)
    (machine.store / "citemem.toml").write_text(f"format = 1\nembedder = '{model_folder}'\n")
    claude = Claude()
    work = [record for n in range(200) for record in claude.tool("Bash", f"test {n} passed")]
    machine.append("s-1", claude.user("We adopted a greyhound last spring."), *work)

    machine.hook("Stop")

    with Memory(machine.store) as memory:
        store = memory.all_projects()._store
        model = store.retriever.meanings._loaded().embedder.name
        until(lambda: not store.read(lambda reader: reader.index.vectors(model).missing(1)), 60)
    sessions = (f"new-{number}" for number in range(100))  # until that process has ended
    question = "What breed is my dog?"
    until(lambda: "greyhound" in machine.hook("UserPromptSubmit", next(sessions), prompt=question))
