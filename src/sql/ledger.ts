import type { Script, Statement, TableUse, TableWrite } from './types.ts';

/** `none` leaves the rows alone, as ALTER TABLE and CREATE TABLE IF NOT EXISTS do. */
export type Effect = TableWrite['effect'] | 'none';

/** When a script does several things to a table, the strongest says what a second execution does. */
const STRENGTH: Record<Effect, number> = { none: 0, append: 1, change: 2, replace: 3 };

export interface Creation {
  creates: 'table' | 'view';
  temporary: boolean;
  ifNotExists: boolean;
}

/** What the script has done so far to a table that exists. */
interface Written {
  use: TableUse;
  creation: Creation | undefined;
  effect: Effect;
  /** The statements that affected its rows. */
  fillers: Statement[];
}

/** Follows tables through a script, to tell those that outlive it from its work tables. */
export class Ledger {
  private readonly needed = new Map<string, TableUse>();
  private readonly written = new Map<string, Written>();
  /** Tables hidden by a temporary one of the same name, as can happen in Snowflake. */
  private hidden: Map<string, Written> | undefined;
  private dropped: Map<string, TableUse> | undefined;
  /** Those of the dropped tables that the script had created. */
  private workTables: Set<string> | undefined;

  hasCreated(table: string): boolean {
    return this.written.get(table)?.creation !== undefined;
  }

  isTemporary(table: string): boolean {
    return this.written.get(table)?.creation?.temporary === true;
  }

  read(use: TableUse): void {
    if (this.hasCreated(use.table)) return;
    const earlier = this.needed.get(use.table);
    if (earlier === undefined || use.start < earlier.start) this.needed.set(use.table, use);
  }

  create(use: TableUse, creation: Creation, statement: Statement): void {
    let earlier = this.written.get(use.table);
    if (earlier && creation.temporary && !this.isTemporary(use.table)) {
      this.hidden ??= new Map();
      this.hidden.set(use.table, earlier);
      earlier = undefined;
    }
    const entry = earlier ?? { use, creation, effect: 'none', fillers: [] };
    const ifNotExists = creation.ifNotExists && entry.creation?.ifNotExists !== false;
    entry.creation = { creates: creation.creates, temporary: creation.temporary, ifNotExists };
    if (!creation.ifNotExists || this.dropped?.has(use.table)) entry.effect = 'replace';
    if (creation.creates === 'table') entry.fillers.push(statement);
    this.written.set(use.table, entry);
  }

  /** Pass the statement if it affects rows. */
  change(use: TableUse, effect: Effect, statement?: Statement): void {
    let entry = this.written.get(use.table);
    if (entry === undefined) {
      entry = { use, creation: undefined, effect, fillers: [] };
      this.written.set(use.table, entry);
    }
    if (STRENGTH[effect] > STRENGTH[entry.effect]) entry.effect = effect;
    if (statement) entry.fillers.push(statement);
  }

  /** Drops every table whose printed name starts with `prefix`. */
  dropAll(prefix: string): void {
    for (const [table, { use }] of this.written) if (table.startsWith(prefix)) this.drop(use);
  }

  drop(use: TableUse): void {
    const { table } = use;
    this.dropped ??= new Map();
    this.workTables ??= new Set();
    this.dropped.set(table, use);
    if (this.hasCreated(table)) this.workTables.add(table);
    const entry = this.written.get(table);
    if (entry === undefined) return;
    // Changing a table before dropping it still needed someone else to create it.
    this.read(entry.use);
    this.written.delete(table);
    const uncovered = this.hidden?.get(table);
    if (uncovered) this.written.set(table, uncovered);
    this.hidden?.delete(table);
  }

  rename(from: TableUse, to: TableUse, kind: Creation['creates']): void {
    const moved = this.written.get(from.table);
    this.read(from);
    this.drop(from);
    const creates = moved?.creation?.creates ?? kind;
    const creation = { creates, temporary: moved?.creation?.temporary ?? false, ifNotExists: false };
    this.written.set(to.table, { use: to, creation, effect: 'replace', fillers: moved?.fillers ?? [] });
  }

  /** Exchanges the contents of two tables, each of which stays whose it was. */
  swap(one: TableUse, other: TableUse): void {
    this.change(one, 'replace');
    this.change(other, 'replace');
    const first = this.written.get(one.table);
    const second = this.written.get(other.table);
    if (first && second) [first.fillers, second.fillers] = [second.fillers, first.fillers];
  }

  /** What is left when the script ends. Also marks the statements whose rows count. */
  close(): Pick<Script, 'reads' | 'writes' | 'drops'> {
    for (const [table, entry] of this.hidden ?? []) this.written.set(table, entry);
    const writes: TableWrite[] = [];
    for (const entry of this.written.values()) {
      if (entry.creation?.temporary) continue;
      writes.push(toWrite(entry));
      this.needed.delete(entry.use.table);
      for (const statement of entry.fillers) statement.countsRows = true;
    }
    const drops = [...(this.dropped?.values() ?? [])].filter(
      ({ table }) => !this.written.has(table) && !this.workTables?.has(table),
    );
    return { reads: inScriptOrder([...this.needed.values()]), writes: inScriptOrder(writes), drops };
  }
}

function toWrite({ use, creation, effect }: Written): TableWrite {
  const write: TableWrite = {
    table: use.table,
    start: use.start,
    end: use.end,
    ifNotExists: creation?.ifNotExists ?? false,
    effect: effect === 'none' ? 'change' : effect,
  };
  if (creation) write.creates = creation.creates;
  else if (use.alternatives) write.alternatives = use.alternatives;
  return write;
}

export function inScriptOrder<Use extends TableUse>(uses: Use[]): Use[] {
  const isOrdered = uses.every((use, index) => index === 0 || (uses[index - 1]?.start ?? 0) <= use.start);
  return isOrdered ? uses : uses.sort((one, other) => one.start - other.start);
}
