import type { Unit } from '../../../manifest/graph.ts';
import { naturalOrder } from '../../data/order.ts';
import type { Outline } from '../../data/project.ts';
import { groupUnit, transformUnit } from '../units.ts';

export interface Match {
  unit: Unit;
  /** Why it matches, if not by its name. */
  note: string;
  /** The text is the whole of a name, and not just a part. */
  isExact: boolean;
  by: (typeof PRECEDENCE)[number];
}

const PRECEDENCE = ['group', 'name', 'writes', 'reads'] as const;

/** The groups and transforms that a text finds, best first. */
export function matchesOf({ groups, transforms }: Outline, typed: string): Match[] {
  const text = plain(typed.trim());
  if (text === '') return [];
  const matching = (unit: Unit, by: Match['by'], names: string[], noteOf: (name: string) => string) =>
    names
      .filter((name) => plain(name).includes(text))
      .map((name): Match => ({ unit, by, note: noteOf(name), isExact: isWhole(plain(name), text) }));
  const ofGroups = groups.flatMap((name) => matching(groupUnit(name), 'group', [name], () => 'group'));
  const ofTransforms = transforms.flatMap(({ id, writes, sources }) => {
    const unit = transformUnit(id);
    const ways = [
      ...matching(unit, 'name', [id], () => ''),
      ...matching(unit, 'writes', writes, (table) => `writes ${table}`),
      ...matching(unit, 'reads', sources, (table) => `reads ${table}`),
    ];
    return ways.sort(bestFirst).slice(0, 1);
  });
  return [...ofGroups, ...ofTransforms].sort(bestFirst);
}

function bestFirst(a: Match, b: Match): number {
  return (
    Number(b.isExact) - Number(a.isExact) ||
    PRECEDENCE.indexOf(a.by) - PRECEDENCE.indexOf(b.by) ||
    naturalOrder(a.unit.name, b.unit.name)
  );
}

/** A name is whole with or without its group or schema. */
function isWhole(name: string, text: string): boolean {
  return name === text || name.endsWith(`.${text}`);
}

function plain(name: string): string {
  return name.toLowerCase().replaceAll('"', '');
}
