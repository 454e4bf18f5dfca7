// One run of the Python process, and the JSON lines to and from it (see rpc.py).

import { spawn } from 'node:child_process'
import { delimiter, isAbsolute } from 'node:path'
import { createInterface } from 'node:readline'

/** The child answered, and its answer was an error. */
export class Refusal extends Error {}

export class Child {
  #process
  #methods
  #waiting = new Map()
  #lastId = 0
  #ended = Promise.withResolvers()
  #abort = new AbortController()

  /** `methods` answer the child's own requests. Each is given a signal of the child's end. */
  constructor(python, methods) {
    this.#methods = methods
    // Python would import modules from the user's working directory without -P, or through a
    // relative or empty entry in PYTHONPATH.
    const path = (process.env.PYTHONPATH ?? '').split(delimiter).filter(isAbsolute)
    this.#process = spawn(python, ['-P', '-m', 'citemem_dsh'], {
      env: { ...process.env, PYTHONPATH: path.join(delimiter) },
      stdio: ['pipe', 'pipe', 'inherit'],
      windowsHide: true,
    })
    this.#process.on('error', (error) => this.#end(`could not run ${python}: ${error.code}`))
    this.#process.on('close', (code, signal) => this.#end(`${python} ended (${signal ?? code})`))
    // A broken pipe is followed by `close`.
    this.#process.stdin.on('error', () => {})
    createInterface({ input: this.#process.stdout }).on('line', (line) => this.#receive(line))
  }

  get alive() {
    return !this.#abort.signal.aborted
  }

  /** Resolves when the process is gone. */
  get ended() {
    return this.#ended.promise
  }

  ask(method, params) {
    if (!this.alive) return Promise.reject(this.#abort.signal.reason)
    const answer = Promise.withResolvers()
    this.#waiting.set(++this.#lastId, answer)
    this.#send({ id: this.#lastId, method, params })
    return answer.promise
  }

  /** Let it finish what it was sent, and exit. */
  finish() {
    this.#process.stdin.end()
  }

  kill(why) {
    this.#process.kill('SIGKILL')
    this.#end(why)
  }

  #send(message) {
    if (this.#process.stdin.writable) this.#process.stdin.write(JSON.stringify(message) + '\n')
  }

  async #receive(line) {
    // A wrapper script or a site hook may print before Python takes its output over.
    if (!line.startsWith('{"id": ')) return
    let message
    try {
      message = JSON.parse(line)
    } catch {
      return this.kill('its answer was cut short')
    }
    const { id, method, params, result, error } = message
    if (method === undefined) {
      const answer = this.#waiting.get(id)
      this.#waiting.delete(id)
      return error === undefined ? answer?.resolve(result) : answer?.reject(new Refusal(error))
    }
    try {
      this.#send({ id, result: await this.#methods[method](params, this.#abort.signal) })
    } catch (failure) {
      this.#send({ id, error: failure.message })
    }
  }

  #end(why) {
    this.#abort.abort(new Error(why))
    for (const answer of this.#waiting.values()) answer.reject(this.#abort.signal.reason)
    this.#waiting.clear()
    this.#ended.resolve()
  }
}
