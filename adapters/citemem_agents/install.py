"""Adding citemem's hooks and MCP server to a client's settings, and taking them out again."""

import argparse
import json
import os
import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import MutableMapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import tomlkit

from citemem import MissingExtra
from citemem_agents import local_files, switch
from citemem_agents import setup as setups
from citemem_agents.clients import CODEX, Client
from citemem_agents.local_files import Json, damaged
from citemem_agents.setup import Setup

_SERVER = "citemem"
_SECONDS = 10
_SECONDS_AT_END = 3
"""The most that Codex allows."""
_CODEX_CONTEXT_TOKENS = 10_000
"""Codex would cut the profile at about 2,500."""
_CONTEXT_EVENTS = ("SessionStart", "SubagentStart", "UserPromptSubmit")
_LOGGING_EVENTS = ("Stop", "SubagentStop", "PreCompact", "SessionEnd")
_GRACE, _GRACE_MS, _GRACE_NOTE = "mcp_optional_startup_grace_ms", 5000, "set by citemem"


def install(client: Client, setup: Setup) -> list[Path]:
    """Returns the client's files that changed. If one cannot be read, none is touched."""
    if find_spec("mcp") is None:
        raise MissingExtra("mcp")
    changed = _change_settings(client, installed=True)
    setup.save(client.name)
    return changed


def uninstall(client: Client) -> list[Path]:
    changed = _change_settings(client, installed=False)
    setups.path(client.name).unlink(missing_ok=True)
    return changed


def chosen_by_hand(client: Client) -> tuple[str | None, str | None]:
    """The store and user of a `citemem mcp` that is in the settings already, so that they stay."""
    try:
        server = _servers_file(client).settings[_servers_key(client)][_SERVER]
        options, _ = _options_of(server)
        home = options.home or server.get("env", {}).get("CITEMEM_HOME")
    except (KeyError, TypeError, AttributeError):
        return None, None
    return home, options.user


def _options_of(server: Json) -> tuple[argparse.Namespace, list[str]]:
    """The options that the installer looks after, and the rest, such as --read-only."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for name in ("--home", "--user", "--client"):
        parser.add_argument(name, nargs="?")
    words = [str(word) for word in server.get("args", [])]
    options, _ = parser.parse_known_args(words)
    _, rest = parser.parse_known_args(words[words.index("mcp") + 1 :] if "mcp" in words else [])
    return options, rest


def past_sessions(client: Client) -> list[Path]:
    """The client's folders that hold any."""
    folders = (client.folder / name for name in client.session_folders)
    return [folder for folder in folders if any(folder.rglob("*.json*"))]


def _change_settings(client: Client, *, installed: bool) -> list[Path]:
    hooks_file, servers_file = _File(client.folder / client.hooks_file), _servers_file(client)
    hooks = _hooks(client) if installed else {}
    try:
        _replace_hooks(hooks_file.settings, client, hooks)
    except (TypeError, AttributeError):
        raise damaged(hooks_file.path, '"hooks" must give each event a list of objects') from None
    key = _servers_key(client)
    try:
        _replace_server(servers_file.settings, key, _server(client) if installed else None)
    except (TypeError, AttributeError):
        raise damaged(servers_file.path, f'"{key}" must be a table of servers') from None
    if isinstance(servers_file.settings, tomlkit.TOMLDocument):
        _replace_grace(servers_file.settings, installed=installed)
    return [file.path for file in (hooks_file, servers_file) if file.save()]


class _File:
    """A settings file. TOML keeps its comments and layout."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.settings: MutableMapping[str, Any]
        if path.suffix == ".json":
            self.settings = local_files.read(path)
        else:
            try:
                text = path.read_bytes().decode("utf-8-sig") if path.exists() else ""
                self.settings = tomlkit.parse(text)
            except (ValueError, tomlkit.exceptions.TOMLKitError) as error:
                raise damaged(path, f"it is not valid TOML in UTF-8 ({error})") from None
        self._before = self._text()

    def save(self) -> bool:
        if changed := (text := self._text()) != self._before:
            local_files.write_text(self.path, text)
        return changed

    def _text(self) -> str:
        if self.path.suffix == ".json":
            return json.dumps(self.settings, indent=2, ensure_ascii=False) + "\n"
        return tomlkit.dumps(self.settings)


def _servers_key(client: Client) -> str:
    return "mcp_servers" if client is CODEX else "mcpServers"


def _servers_file(client: Client) -> _File:
    if client is CODEX:
        return _File(client.folder / "config.toml")
    return _File(Path(os.environ.get(client.folder_variable) or Path.home()) / ".claude.json")


def _program() -> list[str]:
    """This very installation, since a client's PATH may not have its environment."""
    script = shutil.which("citemem", path=sysconfig.get_path("scripts"))
    return [script] if script else [sys.executable, "-P", "-m", "citemem_cli"]


def _hooks(client: Client) -> dict[str, Json]:
    program, *arguments = _program()
    if os.name == "nt":  # Git Bash would drop backslashes, and cmd knows no single quotes
        program = program.replace("\\", "/")
        program = f'"{program}"' if " " in program else program
    else:
        program = shlex.quote(program)
    command = " ".join([program, *arguments, "hook", client.name])
    groups: dict[str, Json] = {}
    for event in (*_CONTEXT_EVENTS, client.command_event, *_LOGGING_EVENTS):
        seconds = _SECONDS_AT_END if event == "SessionEnd" else _SECONDS
        hook = {"type": "command", "command": command, "timeout": seconds}
        if client is CODEX and event in _CONTEXT_EVENTS:
            hook["additionalContextLimit"] = _CODEX_CONTEXT_TOKENS
        matcher = {"matcher": "Bash|PowerShell"} if event == client.command_event else {}
        groups[event] = {**matcher, "hooks": [hook]}
    return groups


def _server(client: Client) -> Json:
    program, *arguments = _program()
    server = {"command": program, "args": [*arguments, "mcp", "--client", client.name]}
    if client is CODEX:  # it passes on only the variables that are named
        return {**server, "env_vars": ["CITEMEM_HOME", switch.DISTILLING]}
    # Otherwise the model has to search for the tools before it can use them.
    return {"type": "stdio", **server, "alwaysLoad": True}


def _replace_hooks(
    settings: MutableMapping[str, Any], client: Client, new: dict[str, Json]
) -> None:
    """Others' hooks keep their places, since Codex remembers a review by a hook's position."""
    ours = re.compile(rf"""citemem(?:_cli|\.exe)?["']? hook {client.name}\b""", re.IGNORECASE)
    events = settings.get("hooks") or {}
    for event in {**events, **new}:
        groups, wanted = [], new.get(event)
        for group in events.get(event) or []:
            hooks = group.get("hooks", [])
            others = [hook for hook in hooks if not ours.search(str(hook.get("command")))]
            if others == hooks:
                groups.append(group)
            elif others:
                groups.append({**group, "hooks": others})
            elif wanted:
                groups.append(wanted)
                wanted = None
        if groups or wanted:
            events[event] = [*groups, wanted] if wanted else groups
        elif events[event]:
            del events[event]
            if not events:
                del settings["hooks"]
    if events:
        settings["hooks"] = events


def _replace_server(settings: MutableMapping[str, Any], key: str, server: Json | None) -> None:
    """What the user added to the server's entry, such as approvals, stays."""
    servers = settings.get(key, {})
    if server is None:
        if servers.pop(_SERVER, None) is not None and not servers:
            del settings[key]
    elif key not in settings:
        settings[key] = {_SERVER: server}
    elif _SERVER not in servers:
        servers[_SERVER] = server
    else:
        server["args"] += _options_of(servers[_SERVER])[1]
        servers[_SERVER].update({k: v for k, v in server.items() if servers[_SERVER].get(k) != v})


def _replace_grace(settings: tomlkit.TOMLDocument, *, installed: bool) -> None:
    """Codex starts a turn without the tools of a server that needs over a second to start, as
    Python's MCP library can. Marking it `required` would stop Codex whenever it failed."""
    if _GRACE not in settings:
        if installed:
            settings[_GRACE] = tomlkit.item(_GRACE_MS).comment(_GRACE_NOTE)
    elif not installed and f"{_GRACE_MS} # {_GRACE_NOTE}" in settings.as_string():
        del settings[_GRACE]
