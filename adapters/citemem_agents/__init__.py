"""citemem in Claude Code and Codex, through their hooks and the MCP server.

The `citemem` command is the way in. A hook is a new process at every prompt, so this package
imports each module, the core included, only when an event needs it.
"""
