#!/usr/bin/env node
// Each running DuckDB query holds a thread of this pool, and only a CommonJS entry can still size it.
process.env.UV_THREADPOOL_SIZE ??= '16';
import('../dist/cli.js');
