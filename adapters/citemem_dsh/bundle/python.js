// Finds the Python that has citemem.

import { existsSync, readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'

const WINDOWS = process.platform === 'win32'
const HERE = import.meta.dirname

export function findPython(config) {
  return (
    config.python ??
    readJson(join(HERE, 'installed.json'))?.python ??
    environmentOf(source()) ??
    (WINDOWS ? 'python' : 'python3')
  )
}

/** `dsh plugin add` copies the bundle, and notes in the profile where it came from. */
function source() {
  const profile = resolve(HERE, '../..')
  const spec = readJson(join(profile, 'package.json'))?.dependencies?.['citemem-dsh']
  return spec?.startsWith('file:') ? resolve(profile, spec.slice('file:'.length)) : HERE
}

/** The interpreter of the environment, or of the checkout, that holds the bundle. */
function environmentOf(bundle) {
  const candidates = /[\\/]site-packages[\\/]citemem_dsh[\\/]bundle$/.test(bundle)
    ? WINDOWS
      ? ['../../../../Scripts/python.exe', '../../../../python.exe']
      : ['../../../../../bin/python3']
    : [WINDOWS ? '../../../.venv/Scripts/python.exe' : '../../../.venv/bin/python3']
  return candidates.map((path) => resolve(bundle, path)).find(existsSync)
}

function readJson(path) {
  return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : undefined
}
