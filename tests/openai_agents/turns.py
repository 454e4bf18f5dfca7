from agents import Agent

from citemem.testing import call


def agent_of(runner, scripted, *tools, name="Helper", **options):
    tools = [scripted.fetch, *tools, *runner.tools]
    return Agent(name, model=scripted.model, tools=tools, **options)


def save(content, **more):
    return call("memory", action="save", content=content, **more)


def logged(ada, session="a"):
    return [(message.role, message.text) for message in ada.messages(session)]
