import { execFileSync } from 'node:child_process';

export const ORDERS = { 'raw.orders': { columns: { id: 'bigint', amount: 'double', status: 'varchar' } } };

/** `etlcraft.yml` with one declared source. */
export const withOrders = (more = {}) => ({ 'etlcraft.yml': { name: 'test', sources: ORDERS, ...more } });

/** Each diagnostic as `code file:line`. */
export const found = ({ diagnostics }) =>
  diagnostics.map(({ code, file, line }) => `${code} ${file}:${line}`);

export function git(folder: string, ...words: string[]) {
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  return execFileSync('git', [...identity, ...words], {
    cwd: folder,
    env: { PATH: process.env.PATH },
    encoding: 'utf8',
    stdio: 'pipe',
  });
}

/** Commits the project as it stands to the branch `main`. */
export function committed(shop) {
  git(shop.root, 'init', '-q', '-b', 'main');
  git(shop.root, 'add', '-A');
  git(shop.root, 'commit', '-q', '--allow-empty', '-m', 'base');
  return shop;
}
