// citemem for DSH. The memory is in Python; this relays between it and DSH's hooks.

import { complete } from './model.js'
import { addPrompt } from './prompt.js'
import { findPython } from './python.js'
import { describe, messageListener } from './session.js'
import { Supervisor } from './supervisor.js'

export const name = 'citemem'
export const inject = ['tools', 'systemPrompt', 'llm']

const TIMEOUT_MS = 5000

export async function apply(ctx, given) {
  const config = given ?? {}
  if (config.enabled === false) return

  // Providers register after plugins do, and merely starting DSH should spend no tokens.
  const firstRoute = Promise.withResolvers()
  const registered = new Set()
  const memory = new Supervisor({
    python: findPython(config),
    config,
    timeoutMs: config.timeoutMs > 0 ? config.timeoutMs : TIMEOUT_MS,
    warn,
    onStart(tools) {
      for (const tool of tools.filter(({ name }) => !registered.has(name))) {
        registered.add(tool.name)
        registerTool(ctx, memory, tool)
      }
    },
    methods: {
      async complete({ prompt, route }, signal) {
        const inUse = await firstRoute.promise
        return complete(ctx, config.distill ?? {}, prompt, route ?? inUse, signal)
      },
    },
  })
  ctx.effect(() => () => memory.close())

  const listener = messageListener((session, batch) =>
    memory.deliver('log', { session: describe(session), batch }),
  )
  ctx.on('session/event', (session, event) => {
    if (event.type === 'request/header') firstRoute.resolve(event.data.header.config)
    listener(session, event)
  })
  addPrompt(ctx, memory, warn)
  ctx.inject(['commands'], (scope) => addCommand(scope, memory))
  await memory.start()
}

function registerTool(ctx, memory, tool) {
  try {
    ctx.tools.register({
      ...tool,
      output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
      async execute(args, { agent, callId }) {
        const session = agent ? describe(agent.session) : { id: callId }
        const reply = await memory
          .ask('call', { session, name: tool.name, arguments: args })
          .catch((error) => ({ failed: true, text: `memory is unavailable: ${error.message}.` }))
        // DSH puts its own "Error: " in front.
        if (reply.failed) throw new Error(reply.text.replace(/^Error: /, ''))
        return reply.text
      },
    })
  } catch (error) {
    warn(`${error.message}. If another memory plugin is on, run \`citemem dsh install\`.`)
  }
}

function addCommand(ctx, memory) {
  ctx.commands.register({
    name: 'memory',
    description: 'List, show, search or forget memories',
    input: { hint: '[ID | search WORDS | forget ID | restore ID | distill]' },
    handler: ({ agent, rawInput }) =>
      memory.ask('command', { session: describe(agent.session), line: rawInput }).then(
        (text) => ({ kind: 'success', text }),
        (error) => ({ kind: 'error', text: error.message }),
      ),
  })
}

// Standard output belongs to DSH.
function warn(text) {
  process.stderr.write(`citemem: ${text}\n`)
}
