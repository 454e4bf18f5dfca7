// What memory has put into a session's history: its own messages, and its tools' results.

const CLEARED = [{ type: 'text', text: '[Memory showed something here that may be out of date.]' }]

/** Whether DSH has summarised the history since the turn before this one began. */
export function wasCompacted(session) {
  let turnStarts = 0
  for (let seq = session.seq - 1; seq >= 0 && turnStarts < 2; seq--) {
    const { type } = session.eventAt(seq)
    if (type === 'compaction/summary') return true
    if (type === 'turn/start') turnStarts++
  }
  return false
}

/** What a fork's parent was shown, which the fork can read too. */
export function inheritedTexts(session, tools) {
  if (!session.inheritedEventCount) return []
  return ownEvents(session, tools)
    .filter(({ seq }) => seq < session.inheritedEventCount)
    .flatMap((event) => contentOf(event).flatMap((block) => block.text ?? []))
}

/**
 * Takes it all out of later requests, in the way that DSH's own compaction does: its log keeps the
 * event, and gains one that stands in its place.
 */
export function clearShown(session, tools, warn) {
  try {
    for (const event of ownEvents(session, tools)) {
      const { type, seq, data } = event
      if (contentOf(event)[0]?.text === CLEARED[0].text) continue
      const cleared =
        type === 'tool/result'
          ? { ...data, message: { ...data.message, content: CLEARED } }
          : { ...data, id: crypto.randomUUID(), content: CLEARED }
      session.append(type, cleared, {
        surfaceOp: { op: 'replace', startSeq: seq, endSeq: seq },
        sourceEventSeqs: [seq],
      })
    }
  } catch (error) {
    warn(`could not take earlier recall out of this session: ${error.message}`)
  }
}

function ownEvents(session, tools) {
  const events = session.surface.nodes.map((seq) => session.eventAt(seq))
  const ownCalls = new Set(
    events
      .filter(({ type }) => type === 'assistant/message')
      .flatMap(contentOf)
      .filter((block) => block.type === 'tool-call' && tools.has(block.name))
      .map((block) => block.id),
  )
  return events.filter(({ type, data }) =>
    type === 'tool/result'
      ? ownCalls.has(data.message.toolCallId)
      : type === 'user/message' && data.source.kind === 'citemem',
  )
}

function contentOf({ data }) {
  return (data.message ?? data).content
}
