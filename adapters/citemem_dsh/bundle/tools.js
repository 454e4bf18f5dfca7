// Registers the child's tools with DSH, and notices when another tool has one of their names.

import { describe } from './session.js'

export class Tools {
  #ctx
  #warn
  /** Each tool's `execute`, by name, or undefined if the name was taken. */
  #own = new Map()
  #reported = new Set()

  constructor(ctx, warn) {
    this.#ctx = ctx
    this.#warn = warn
  }

  /** Each child that starts offers the tools again. `memory` is the supervisor. */
  register(memory, tool) {
    if (this.#own.has(tool.name)) return
    if (this.#ctx.tools.get(tool.name)) {
      this.#own.set(tool.name, undefined)
      return this.#report(tool.name)
    }
    const execute = async (args, { agent, callId }) => {
      const session = agent ? this.describe(agent) : { id: callId }
      const reply = await memory
        .ask('call', { session, name: tool.name, arguments: args })
        .catch((error) => ({ failed: true, text: `memory is unavailable: ${error.message}.` }))
      // DSH puts its own "Error: " in front.
      if (reply.failed) throw new Error(reply.text.replace(/^Error: /, ''))
      return reply.text
    }
    const output = { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] }
    this.#ctx.tools.register({ ...tool, output, execute })
    this.#own.set(tool.name, execute)
  }

  has(name) {
    return this.#own.get(name) !== undefined
  }

  /** The agent's session, with the names under which that agent sees someone else's tool. */
  describe(agent, session = agent.session) {
    // A tool that is registered for one agent hides ours, and DSH does not complain.
    const taken = [...this.#own.keys()].filter((name) => {
      const seen = this.#ctx.tools.get(name, agent)
      return seen && seen.execute !== this.#own.get(name)
    })
    taken.forEach((name) => this.#report(name))
    return { ...describe(session), taken }
  }

  /** What the user has been told of clashes on standard error, which not every interface shows. */
  get warnings() {
    return [...this.#reported].map(clashWarning)
  }

  #report(name) {
    if (!this.#reported.has(name)) this.#warn(clashWarning(name))
    this.#reported.add(name)
  }
}

function clashWarning(name) {
  return (
    `the tool ${name} is off, because another tool has its name. Set toolPrefix in citemem's ` +
    'config to have both. If another memory plugin is on, `citemem dsh install` replaces it.'
  )
}
