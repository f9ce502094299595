// Usage: npm run bench -- postgres [overhead] [readers]
import { importSource } from './source.mjs';

const { findBinaries } = await importSource('test/servers/postgres-server.ts');
try {
  findBinaries();
} catch (cause) {
  console.log(`\nPostgreSQL is not measured, because its server programs are missing. ${cause.message}`);
  process.exit();
}
const asked = process.argv.slice(2);
for (const part of asked.length > 0 ? asked : ['overhead', 'readers']) await import(`./postgres-${part}.mjs`);
