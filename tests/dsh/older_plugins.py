"""Stand-ins for the older plugins: their row, their package and the tool name they take."""

import json

LESSONS = ("experience-memory", "dsh-experience-memory")
NOTES = ("dsh-memory", "@dsh-memory/bundle")
FACTS = ("dsh-memory", "dsh-memory")

_ENTRY = """
export const inject = ['tools']
export function apply(ctx) {
  ctx.tools.register({
    name: 'memory',
    description: 'The older tool',
    parameters: { type: 'object', properties: {} },
    output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
    execute: async () => 'The older answer',
  })
}
"""


def add_older_plugin(profile, plugin, config=None):
    row, package = plugin
    folder = profile.folder / "node_modules" / package
    folder.mkdir(parents=True)
    about = {"name": package, "version": "0.1.0", "type": "module", "main": "index.js"}
    bundle = {"dsh": {"bundle": {"patch": "./cordis.patch.yml"}}}
    (folder / "package.json").write_text(json.dumps(about | bundle))
    (folder / "index.js").write_text(_ENTRY)
    patch = [{"insert": [{"id": row, "name": package, "config": config or {}}]}]
    (folder / "cordis.patch.yml").write_text(json.dumps(patch))
    manifest = profile.manifest()
    manifest["dependencies"][package] = "0.1.0"
    manifest["dsh"]["profile"]["bundles"].append(package)
    profile.write_manifest(manifest)
