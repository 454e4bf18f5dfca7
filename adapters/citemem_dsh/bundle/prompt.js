// Puts the guidance and profile in the system prompt, and what is new after the newest message.
//
// DSH keeps both, so each request begins with the one before it. That is given up only at the start
// of a turn: when something that was shown is forgotten, or after a compaction.

import { clearShown, inheritedTexts, wasCompacted } from './history.js'
import { userMessage } from './model.js'
import { typedText, visibleCount } from './session.js'

const SECTION_ORDER = 10150
const SECTIONS = { 'citemem:guidance': 'guidance', 'citemem:profile': 'profile' }

/** What one session has been told, and what it has yet to be told. */
class Shown {
  /** The latest answer that came. Its guidance and profile stand until the next. */
  latest
  /** The answers for the coming step, as promises. One that failed is undefined. */
  coming = []
  startsTurn = false
  /** The child's record of what was shown may be wrong, so the next turn starts afresh. */
  outOfStep = false
  systemChanged = false
}

export function addPrompt(ctx, memory, tools, warn) {
  const sessions = new WeakMap()
  const shownTo = (session) =>
    sessions.get(session) ?? sessions.set(session, new Shown()).get(session)

  /** Its answer never rejects, because an error in a hook fails the turn. */
  function askForStep(agent, query) {
    const { session } = agent
    const shown = shownTo(session)
    const answer = async () =>
      memory.ask('step', {
        session: tools.describe(agent),
        query,
        visible: query ? visibleCount(session) : null,
        told: shown.latest ? [] : inheritedTexts(session, tools),
        may_restart: shown.startsTurn,
        restart: shown.startsTurn && (shown.outOfStep || wasCompacted(session)),
      })
    shown.coming.push(
      answer().catch((error) => {
        shown.outOfStep = true
        warn(`this step goes on without memory: ${error.message}`)
      }),
    )
  }

  ctx.on('session/event', (session, { type }) => {
    if (type === 'turn/start' || type === 'step/start') {
      shownTo(session).startsTurn = type === 'turn/start'
    }
  })

  // DSH takes a step's new messages, then assembles the system prompt, then runs `agent/pre-step`.
  ctx.on('agent/inbox/claimed', ({ agent, message }) => {
    const query = typedText([message])
    if (query) askForStep(agent, query)
  })

  // Sections, because DSH appends all contexts to the history again whenever one of them changes.
  for (const name of Object.keys(SECTIONS)) {
    // Registered empty to hold the place: a section's own text cannot be asynchronous.
    ctx.systemPrompt.section({ name, order: SECTION_ORDER, text: '', interpolate: false })
  }
  ctx.on('system-prompt/assemble', async (_, { agent }, next) => {
    const assembly = await next()
    if (!agent) return assembly
    const shown = shownTo(agent.session)
    if (shown.coming.length === 0) askForStep(agent, '')
    const answer = (await Promise.all(shown.coming)).findLast(Boolean) ?? shown.latest
    if (!answer) return assembly
    shown.systemChanged ||= answer.profile !== shown.latest?.profile
    shown.latest = answer
    const filled = (section) =>
      section.name in SECTIONS ? { ...section, text: answer[SECTIONS[section.name]] } : section
    return { ...assembly, sections: assembly.sections.map(filled) }
  })

  ctx.on('agent/pre-step', async ({ agent: { session }, signal }, next) => {
    const decision = await next()
    const shown = shownTo(session)
    const answers = (await Promise.all(shown.coming)).filter(Boolean)
    // DSH takes no step for a turn with no input. The answers then wait for the next.
    const idle = decision.kind !== 'enter' || (shown.startsTurn && !decision.messages.length)
    if (idle || signal.aborted) return decision
    shown.coming = []
    const restart = answers.findLastIndex((answer) => answer.restarted)
    if (restart >= 0) {
      answers.splice(0, restart)
      // In mid-turn the model has yet to read its tools' latest results.
      if (shown.startsTurn) clearShown(session, tools, warn)
      shown.outOfStep = !shown.startsTurn
    }
    const text = answers.flatMap((answer) => answer.text || []).join('\n\n')
    const messages = text ? [...decision.messages, userMessage(text)] : decision.messages
    // For some models DSH appends a changed system prompt and keeps the old one, forgotten facts
    // included. Starting a new series of requests makes it replace the old one.
    const series = shown.systemChanged && { startsRequestSeries: true }
    shown.systemChanged = false
    return { ...decision, messages, ...series }
  })
}
