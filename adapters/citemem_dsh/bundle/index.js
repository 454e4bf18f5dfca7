// citemem for DSH. The memory is in Python; this relays between it and DSH's hooks.

import { complete } from './model.js'
import { addPrompt } from './prompt.js'
import { findPython } from './python.js'
import { messageListener } from './session.js'
import { Supervisor } from './supervisor.js'
import { Tools } from './tools.js'

export const name = 'citemem'
export const inject = ['tools', 'systemPrompt', 'llm']

const TIMEOUT_MS = 5000

export async function apply(ctx, given) {
  const config = given ?? {}
  if (config.enabled === false) return

  // Providers register after plugins do, and merely starting DSH should spend no tokens.
  const firstRoute = Promise.withResolvers()
  const tools = new Tools(ctx, warn)
  const memory = new Supervisor({
    python: findPython(config),
    config,
    timeoutMs: config.timeoutMs > 0 ? config.timeoutMs : TIMEOUT_MS,
    warn,
    onStart: (offered) => offered.forEach((tool) => tools.register(memory, tool)),
    methods: {
      async complete({ prompt, route }, signal) {
        const inUse = await firstRoute.promise
        return complete(ctx, config.distill ?? {}, prompt, route ?? inUse, signal)
      },
    },
  })
  ctx.effect(() => () => memory.close())

  const listener = messageListener((session, batch) => {
    const agent = ctx.get('agents')?.get(session.id)
    memory.deliver('log', { session: tools.describe(agent, session), batch })
  })
  ctx.on('session/event', (session, event) => {
    if (event.type === 'request/header') firstRoute.resolve(event.data.header.config)
    listener(session, event)
  })
  addPrompt(ctx, memory, tools, warn)
  ctx.inject(['commands'], (scope) => addCommand(scope, memory, tools))
  await memory.start()
}

function addCommand(ctx, memory, tools) {
  const noted = (warning) => `Note: ${warning}`
  ctx.commands.register({
    name: 'memory',
    description: 'List, show, search, confirm or forget memories',
    input: { hint: '[ID | search WORDS | confirm [ID] | forget ID | restore ID | distill]' },
    handler: ({ agent, rawInput }) =>
      memory.ask('command', { session: tools.describe(agent), line: rawInput }).then(
        (text) => ({ kind: 'success', text: [text, ...tools.warnings.map(noted)].join('\n\n') }),
        (error) => ({ kind: 'error', text: error.message }),
      ),
  })
}

// Standard output belongs to DSH.
function warn(text) {
  process.stderr.write(`citemem: ${text}\n`)
}
