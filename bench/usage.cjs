// Preloaded into each measured Node process, since a parent cannot ask for a child's CPU time and memory.
process.on('exit', () => {
  require('node:fs').appendFileSync(process.env.USAGE_FILE, `${JSON.stringify(process.resourceUsage())}\n`);
});
