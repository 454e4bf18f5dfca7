// Lends DSH's model to the child, for distillation.

import { randomUUID } from 'node:crypto'

const TIMEOUT_MS = 300_000

/** `distill` is that part of the config. What it names wins over `route`. */
export async function complete(ctx, distill, prompt, route, signal) {
  const provider = distill.provider ?? route.provider
  const model = distill.model ?? route.model
  // Thinking is on by default and would use up the reply's tokens, but not every model has `off`.
  const { reasoning } = await ctx.llm.resolveModelInfo(provider, model, signal)
  const maxTokens = distill.maxTokens ?? 2048
  const stream = ctx.llm.stream({
    provider,
    model,
    messages: [userMessage(prompt)],
    maxTokens,
    temperature: distill.temperature ?? 0.1,
    ...(reasoning?.efforts.some((effort) => effort.id === 'off') && { reasoningEffort: 'off' }),
    signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
  })
  let text = ''
  for await (const chunk of stream) {
    if (chunk.type === 'text-delta') text += chunk.text
    if (chunk.type === 'finish' && chunk.reason.kind === 'max-tokens') return { cutOffAt: maxTokens }
    // A failed request does not throw: it only ends for another reason.
    if (chunk.type === 'finish' && chunk.reason.kind !== 'stop') {
      throw new Error(
        `${model} stopped early: ${chunk.reason.failure?.message ?? chunk.reason.kind}`,
      )
    }
  }
  return { text }
}

/** A message in the user's role that is marked as ours, so it is never taken for the user's. */
export function userMessage(text) {
  return {
    id: randomUUID(),
    role: 'user',
    content: [{ type: 'text', text }],
    source: { kind: 'citemem' },
  }
}
