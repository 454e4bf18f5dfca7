// citemem for DSH. The memory is in Python; this relays between it and DSH's hooks.

import { complete, userMessage } from './model.js'
import { findPython } from './python.js'
import { describe, messageListener, typed, visibleCount } from './session.js'
import { Supervisor } from './supervisor.js'

export const name = 'citemem'
export const inject = ['tools', 'systemPrompt', 'llm']

const SECTION_ORDER = 10150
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
  addSections(ctx, memory)
  addRecall(ctx, memory)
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

/** The guidance and profile are sections, because a context would stay in the history. */
function addSections(ctx, memory) {
  const parts = { 'citemem:guidance': 'guidance', 'citemem:profile': 'profile' }
  for (const name of Object.keys(parts)) {
    // Registered empty to hold the place: a section's own text cannot be asynchronous.
    ctx.systemPrompt.section({ name, order: SECTION_ORDER, text: '', interpolate: false })
  }
  const shown = new WeakMap()
  const outdated = new WeakSet()

  ctx.on('system-prompt/assemble', async (_, { agent }, next) => {
    const assembly = await next()
    if (!agent) return assembly
    const before = shown.get(agent)
    // Without an answer the last one stands, so a hiccup does not cost the prompt cache.
    const now = await ask(memory, 'sections', agent, () => ({})).then((found) => found ?? before)
    if (!now) return assembly
    shown.set(agent, now)
    if (before && lostALine(before.profile, now.profile)) outdated.add(agent)
    const filled = (section) =>
      section.name in parts ? { ...section, text: now[parts[section.name]] } : section
    return { ...assembly, sections: assembly.sections.map(filled) }
  })

  // For some models DSH appends a changed system prompt and keeps the old one, forgotten facts
  // included. Starting a new series of requests makes it replace the old one.
  ctx.on('agent/pre-step', async ({ agent }, next) => {
    const decision = await next()
    const restart = decision.kind === 'enter' && outdated.delete(agent)
    return restart ? { ...decision, startsRequestSeries: true } : decision
  })
}

function lostALine(before, now) {
  const lines = new Set(now.split('\n'))
  return before.split('\n').some((line) => line && !lines.has(line))
}

function addRecall(ctx, memory) {
  ctx.on('agent/pre-step', async ({ agent }, next) => {
    const decision = await next()
    const query = decision.kind === 'enter' && typed(decision.messages)
    if (!query) return decision
    const recall = await ask(memory, 'recall', agent, () => ({
      query,
      visible: visibleCount(agent.session),
    }))
    if (!recall) return decision
    return { ...decision, messages: [...decision.messages, userMessage(recall)] }
  })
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

/** For hooks, where anything thrown would fail the turn. */
async function ask(memory, method, agent, params) {
  try {
    return await memory.ask(method, { session: describe(agent.session), ...params() })
  } catch (error) {
    warn(`this step goes on without its ${method}: ${error.message}`)
  }
}

// Standard output belongs to DSH.
function warn(text) {
  process.stderr.write(`citemem: ${text}\n`)
}
