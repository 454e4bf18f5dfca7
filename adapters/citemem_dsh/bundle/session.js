// What the child needs to know of a DSH session.

/** The second is an answer to `ask_user_question` that came after the tool had stopped waiting. */
const FROM_USER = ['user', 'user-question-reply']

export function describe(session) {
  const config = session.requestHeader()?.config
  return {
    id: session.id,
    cwd: session.header.cwd,
    subagent: session.header.origin === 'subagent',
    parent: session.header.parentSession,
    route: config && { provider: config.provider, model: config.model },
  }
}

/** Returns a `session/event` listener that passes on each event that holds a message. */
export function messageListener(send) {
  const openCalls = new WeakMap()
  return (session, { type, seq, time, surfaceOp, data }) => {
    if (seq < session.inheritedEventCount) return
    if (!openCalls.has(session)) openCalls.set(session, new Map())
    const calls = openCalls.get(session)
    const event = (kept) => ({ type, seq, time, surfaceOp, data: kept })
    if (type === 'tool/call') {
      const questions = data.name === 'ask_user_question' && { arguments: data.arguments }
      calls.set(data.callId, event({ callId: data.callId, name: data.name, ...questions }))
    } else if (type === 'tool/result') {
      // The call travels with its result, which does not name the tool.
      const call = calls.get(data.message.toolCallId)
      calls.delete(data.message.toolCallId)
      send(session, [...(call ? [call] : []), event({ message: data.message })])
    } else if (type === 'assistant/message') {
      send(session, [event({ message: { id: data.message.id, content: data.message.content } })])
    } else if (type === 'user/message' && FROM_USER.includes(data.source.kind)) {
      send(session, [event(data)])
    }
  }
}

/** The text that was typed among a step's new messages. */
export function typedText(messages) {
  return messages
    .filter((message) => message.source?.kind === 'user')
    .flatMap((message) => message.content.filter((block) => block.type === 'text'))
    .map((block) => block.text)
    .join('\n')
}

/**
 * How many of the session's latest messages survive compaction, or null if all do. Tool traffic
 * is not counted: too low a number only risks recalling what the model can still see.
 */
export function visibleCount(session) {
  const history = session.deriveMessages?.() ?? []
  const cut = history.findLastIndex((message) => message.source?.kind === 'compact-checkpoint')
  if (cut < 0) return null
  const spoken = ({ role, source, content }) =>
    (role === 'assistant' || source?.kind === 'user') && content.some(({ type }) => type === 'text')
  return history.slice(cut + 1).filter(spoken).length
}
