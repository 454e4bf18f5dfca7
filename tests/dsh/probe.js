// A test's way to do what DSH's own interface would: chat, run a command, or unload a plugin.

import { renameSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'

export const name = 'probe'
export const inject = ['tools', 'systemPrompt', 'agents', 'loader']

export function apply(ctx, { portFile }) {
  const actions = {
    async command({ session, line }) {
      const { signal } = new AbortController()
      const done = await ctx.get('commands').execute(ctx.agents.get(session), line, [], signal)
      return done?.result ?? null
    },
    async registrations() {
      await ctx.loader.await()
      const { sections, tools } = await ctx.systemPrompt.assemble()
      return [...sections, ...tools].map(({ name }) => name)
    },
    async chat({ text }) {
      const sessions = ctx.get('sessionController')
      const { sessionId } = await sessions.create({ cwd: process.cwd() })
      const content = [{ type: 'text', text }]
      const { signal } = new AbortController()
      await sessions.prompt({ sessionId, requestId: sessionId, mode: 'queue', content }, signal)
      await ctx.agents.get(sessionId).whenIdle()
      return sessionId
    },
    async answerWith({ answers }) {
      ctx.on('user-questions/request', async () => ({ answers }), { global: true, prepend: true })
      return null
    },
    async addToolFor({ session, name }) {
      ctx.agents.get(session).ctx.tools.register({
        name,
        description: 'One agent’s own tool',
        parameters: { type: 'object', properties: {} },
        output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
        execute: async () => 'Text from the other tool.',
      })
      return null
    },
    async unload() {
      const entry = [...ctx.loader.entries()].find(({ options }) => options.id === 'citemem')
      await entry.fiber.dispose()
      return null
    },
  }
  const server = createServer(async (request, response) => {
    const done = actions[request.url.slice(1)](await json(request))
    response.end(JSON.stringify(await done.catch((error) => ({ thrown: error.stack }))))
  })
  server.listen(0, '127.0.0.1', () => {
    writeFileSync(`${portFile}.new`, String(server.address().port))
    renameSync(`${portFile}.new`, portFile)
  })
  ctx.effect(() => () => server.close())
}
