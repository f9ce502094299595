// The least that any compiler must do: read and hash each file under a folder.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';

const digests = new Map();

function visit(folder) {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = `${folder}/${entry.name}`;
    if (entry.isDirectory()) visit(path);
    else digests.set(path, createHash('sha256').update(readFileSync(path)).digest('hex'));
  }
}

visit(process.argv[2]);
console.log(`Hashed ${digests.size} files.`);
