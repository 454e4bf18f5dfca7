// Keeps a child running, so that its crashes and hangs never fail or stall a turn.

import { Child, Refusal } from './child.js'

const START_MS = 30_000
const UNLOAD_MS = 3_000
const MAX_DOUBLINGS = 6
const HEALTHY_MS = 600_000
const MAX_BACKLOG = 1_000
const MAX_ATTEMPTS = 3

export class Supervisor {
  #options
  #child
  #starting
  #ready = false
  #overdue = 0
  #hangs = 0
  #failedStarts = 0
  #retryAt = 0
  #startedAt = 0
  #failure
  #closed = false
  #backlog = new Set()

  /** Takes `{python, config, timeoutMs, methods, onStart(tools), warn(text)}`. */
  constructor(options) {
    this.#options = options
  }

  /** Start a child unless one runs. Resolves when it is ready or has failed; never rejects. */
  start() {
    if (!this.#child?.alive && !this.#closed && Date.now() >= this.#retryAt) {
      this.#starting = this.#launch()
    }
    return this.#starting
  }

  /** The child's answer, or an error within `timeoutMs`. */
  async ask(method, params) {
    if (this.#overdue) throw new Error('it is still busy with an earlier request')
    const send = () => this.#askOrKill(method, params)
    const answer = this.#ready && this.#child.alive ? send() : this.start().then(send)
    const late = Promise.withResolvers()
    const timer = setTimeout(() => {
      late.reject(new Error(`no answer in ${this.#options.timeoutMs} ms`))
      // Until this one is settled, no other request holds a turn up.
      this.#overdue++
      answer.catch(() => {}).then(() => this.#overdue--)
    }, this.#options.timeoutMs)
    try {
      return await Promise.race([answer, late.promise])
    } finally {
      clearTimeout(timer)
    }
  }

  /** Send without waiting, and again to the next child if this one dies first. */
  deliver(method, params) {
    const delivery = { method, params, attempts: 0 }
    this.#backlog.add(delivery)
    if (this.#backlog.size > MAX_BACKLOG) this.#backlog.delete(this.#backlog.values().next().value)
    if (this.#ready && this.#child.alive) this.#attempt(delivery)
    else this.start()
  }

  async close() {
    this.#closed = true
    if (!this.#child) return
    const timer = setTimeout(() => this.#child.kill('it was unloaded'), UNLOAD_MS)
    await this.#starting
    this.#child.finish()
    await this.#child.ended
    clearTimeout(timer)
  }

  async #launch() {
    const { python, config, methods, onStart, warn } = this.#options
    if (Date.now() - this.#startedAt > HEALTHY_MS) this.#hangs = 0
    this.#startedAt = Date.now()
    this.#ready = false
    let timer
    try {
      const child = (this.#child = new Child(python, methods))
      timer = setTimeout(() => child.kill('it did not start in time'), START_MS)
      onStart(await child.ask('start', { config }))
      this.#ready = true
      this.#failedStarts = 0
      for (const delivery of this.#backlog) this.#attempt(delivery)
    } catch (error) {
      this.#child?.kill(error.message)
      this.#failure = error
      this.#retryAt = Date.now() + 1000 * 2 ** Math.min(this.#failedStarts++, MAX_DOUBLINGS)
      const advice = error instanceof Refusal ? '' : '. Run `citemem dsh install` again.'
      warn(`memory is off: ${error.message}${advice}`)
    } finally {
      clearTimeout(timer)
    }
  }

  async #attempt(delivery) {
    // The limit keeps a message that kills the child from killing every child.
    if (++delivery.attempts >= MAX_ATTEMPTS) this.#backlog.delete(delivery)
    try {
      await this.#askOrKill(delivery.method, delivery.params)
    } catch (error) {
      if (!(error instanceof Refusal)) return
      this.#options.warn(`could not ${delivery.method}: ${error.message}`)
    }
    this.#backlog.delete(delivery)
  }

  /** Each hang doubles the next child's time, so that slow work such as indexing gets done. */
  async #askOrKill(method, params) {
    if (!this.#ready) throw this.#failure
    const child = this.#child
    const limitMs = this.#options.timeoutMs * 2 ** Math.min(this.#hangs + 1, MAX_DOUBLINGS)
    const timer = setTimeout(() => {
      this.#hangs++
      child.kill(`no answer in ${limitMs} ms`)
    }, limitMs)
    try {
      return await child.ask(method, params)
    } finally {
      clearTimeout(timer)
    }
  }
}
