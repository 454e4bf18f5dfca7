// Puts the guidance and profile in the system prompt, and recall after the user's message.

import { userMessage } from './model.js'
import { describe, typedText, visibleCount } from './session.js'

const SECTION_ORDER = 10150
const SECTIONS = { 'citemem:guidance': 'guidance', 'citemem:profile': 'profile' }

export function addPrompt(ctx, memory, warn) {
  const early = new WeakMap()

  /** Never rejects, because an error in a hook fails the turn. */
  async function ask(session, method, params) {
    try {
      return await memory.ask(method, { session: describe(session), ...params })
    } catch (error) {
      warn(`this step goes on without its ${method}: ${error.message}`)
    }
  }

  /** The answer to the same question if it was asked early in this step, else a new one. */
  function answer(session, method, params = {}) {
    const asked = early.get(session)?.get(method)
    early.get(session)?.delete(method)
    const same = asked && JSON.stringify(asked.params) === JSON.stringify(params)
    return same ? asked.answer : ask(session, method, params)
  }

  // DSH has its own work to do between taking a message and our hooks. Ours overlaps with it.
  ctx.on('agent/inbox/claimed', ({ agent: { session }, message }) => {
    const query = typedText([message])
    if (!query || early.has(session)) return
    const questions = { sections: {}, recall: { query, visible: visibleCount(session) } }
    early.set(session, new Map())
    for (const [method, params] of Object.entries(questions)) {
      early.get(session).set(method, { params, answer: ask(session, method, params) })
    }
  })
  ctx.on('session/event', (session, { type }) => {
    if (type === 'step/start' || type === 'turn/end') early.delete(session)
  })

  addSections(ctx, answer)
  addRecall(ctx, answer)
}

/** Sections, because a context would stay in the history with facts since forgotten. */
function addSections(ctx, answer) {
  for (const name of Object.keys(SECTIONS)) {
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
    const now = (await answer(agent.session, 'sections')) ?? before
    if (!now) return assembly
    shown.set(agent, now)
    if (!before || lostALine(before.profile, now.profile)) outdated.add(agent)
    const filled = (section) =>
      section.name in SECTIONS ? { ...section, text: now[SECTIONS[section.name]] } : section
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

function addRecall(ctx, answer) {
  ctx.on('agent/pre-step', async ({ agent: { session } }, next) => {
    const decision = await next()
    const query = decision.kind === 'enter' && typedText(decision.messages)
    if (!query) return decision
    const recall = await answer(session, 'recall', { query, visible: visibleCount(session) })
    if (!recall) return decision
    return { ...decision, messages: [...decision.messages, userMessage(recall)] }
  })
}
