// Compiles the JSON Schemas to code, since Ajv would otherwise do so at the start of every command.
import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import standaloneCode from 'ajv/dist/standalone/index.js';

/** What `#validators` in package.json points at. */
const OUTPUT = '.build/validators.cjs';

export function writeValidators() {
  const files = readdirSync('schemas');
  const ajv = new Ajv({
    schemas: files.map((file) => JSON.parse(readFileSync(`schemas/${file}`, 'utf8'))),
    allErrors: true,
    verbose: true,
    strict: false,
    inlineRefs: false,
    code: { source: true },
  });
  const names = Object.fromEntries(files.map((file) => [file.replace('.json', ''), file]));
  mkdirSync('.build', { recursive: true });
  // Another build may be reading it.
  writeFileSync(`${OUTPUT}.${process.pid}`, standaloneCode(ajv, names));
  renameSync(`${OUTPUT}.${process.pid}`, OUTPUT);
}
