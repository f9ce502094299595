import { plural } from '../../../diagnostics/words.ts';
import type { Freshness } from '../../../gates/source.ts';
import { countWords, FRESHNESS, StatusIcon, statusWord } from '../parts/status.tsx';
import { type Counts, leadingStatus, type Shown, STATUSES } from '../project.ts';
import { hrefOf } from '../route.ts';
import type { Box } from './geometry.ts';
import { GROUP_HEADER, type Layout } from './layout.ts';

type Node = Layout['nodes'][number];
type Group = Layout['groups'][number];

const TABLE_GLYPH = 'M10 12.5h11v9H10zM10 15.5h11M14 15.5v6';

function at({ x, y }: Box): string {
  return `translate(${x} ${y})`;
}

interface SourceProps {
  node: Node;
  isDeclared: boolean;
  /** Undefined unless a scheduler has checked it. */
  freshness: Freshness | undefined;
}

export function SourceShape({
  node: { key, table, schema, label, box },
  isDeclared,
  freshness,
}: SourceProps) {
  const state = freshness ? `: ${freshness}` : '';
  const shape = (
    <g class={`source-table ${freshness ? FRESHNESS[freshness] : ''}`} transform={at(box)} data-key={key}>
      <title>{`Source table ${table}${state}`}</title>
      <rect width={box.width} height={box.height} rx={box.height / 2} />
      {freshness ? <StatusIcon status={FRESHNESS[freshness]} x={8} y={9} /> : <path d={TABLE_GLYPH} />}
      <text class="schema" x="27" y="14">
        {schema}
      </text>
      <text x="27" y="27">
        {label}
      </text>
    </g>
  );
  if (!isDeclared) return shape;
  return (
    <a href={hrefOf('sources', table)} aria-label={`source ${table}${state}`}>
      {shape}
    </a>
  );
}

interface TransformProps {
  node: Node;
  href: string;
  status: Shown;
  isPaused: boolean;
  isWarned: boolean;
  isSelected: boolean;
}

export function TransformShape({ node, href, status, isPaused, isWarned, isSelected }: TransformProps) {
  const { key, id, label, box } = node;
  const state = [statusWord(status), isWarned && 'a test warns', isPaused && 'paused']
    .filter(Boolean)
    .join(', ');
  return (
    <a
      class={`node ${status}`}
      href={href}
      data-key={key}
      aria-label={`${id}: ${state}`}
      aria-current={isSelected}
    >
      <g transform={at(box)}>
        <title>{id}</title>
        <rect width={box.width} height={box.height} rx="8" />
        <StatusIcon status={status} x={10} y={14} />
        <text class="name" x="34" y="19">
          {label}
        </text>
        <text class="state" x="34" y="34">
          {statusWord(status)}
        </text>
        {isWarned && <Warning x={box.width - 78} y={box.height - 6} text="test warns" />}
        {isPaused && (
          <g class="node-badge" transform={`translate(${box.width - 56} -7)`}>
            <path d="M7 0h36a7 7 0 0 1 0 14H7A7 7 0 0 1 7 0" />
            <text x="25" y="10.5">
              paused
            </text>
          </g>
        )}
      </g>
    </a>
  );
}

interface GroupProps {
  group: Group;
  href: string;
  counts: Counts;
  /** Of how many of its transforms a test warns. */
  warned: number;
  isSelected: boolean;
  onToggle(name: string, isOpen: boolean): void;
}

/** A card while the group is closed; once it is open, the title of its frame. */
export function GroupShape({ group, href, counts, warned, isSelected, onToggle }: GroupProps) {
  const { key, name, label, members, nodes, box } = group;
  const isOpen = nodes.length > 0;
  const status = leadingStatus(counts);
  const isUniform = counts[status] === members.length;
  const summary = isUniform
    ? countWords(counts, status)
    : `${countWords(counts, status)} of ${members.length}`;
  const toggle = () => onToggle(name, !isOpen);
  return (
    <g class={isOpen ? 'group open' : 'group'} transform={at(box)}>
      <a
        class={`node ${status}`}
        href={href}
        data-key={key}
        aria-label={`group ${name}: ${summary}${warned > 0 ? `, tests warn in ${warned}` : ''}`}
        aria-current={isSelected}
      >
        <title>{`${name}: ${plural(members.length, 'transform')}`}</title>
        <rect width={box.width} height={isOpen ? GROUP_HEADER - 4 : box.height} rx="12" />
        <StatusIcon status={status} x={14} y={12} />
        <text class="name" x="37" y="24.5">
          {label}
        </text>
        {!isOpen && (
          <>
            <text class="state" x="14" y="44">
              {summary}
            </text>
            <StatusBar counts={counts} total={members.length} width={box.width - 28} />
            {warned > 0 && (
              <Warning
                x={box.width - 82}
                y={box.height - 7}
                text={warned > 1 ? 'tests warn' : 'test warns'}
              />
            )}
          </>
        )}
      </a>
      {/* biome-ignore lint/a11y/useSemanticElements: SVG has no button element */}
      <g
        class="toggle"
        role="button"
        tabindex={0}
        data-key={key}
        aria-label={`${isOpen ? 'Collapse' : 'Expand'} ${name}`}
        transform={`translate(${box.width - 31} 9)`}
        onClick={toggle}
        onKeyDown={({ key: pressed }) => (pressed === 'Enter' || pressed === ' ') && toggle()}
      >
        <rect width="22" height="22" rx="6" />
        <path d={isOpen ? 'M7 11h8' : 'M7 11h8M11 7v8'} />
      </g>
    </g>
  );
}

function Warning({ x, y, text }: { x: number; y: number; text: string }) {
  return (
    <g class="node-badge warns" transform={`translate(${x} ${y})`}>
      <path d="M7 0h58a7 7 0 0 1 0 14H7A7 7 0 0 1 7 0" />
      <text x="36" y="10.5">
        {text}
      </text>
    </g>
  );
}

function StatusBar({ counts, total, width }: { counts: Counts; total: number; width: number }) {
  let x = 14;
  const parts = STATUSES.filter((status) => counts[status]).map((status) => {
    const start = x;
    x += (width * (counts[status] ?? 0)) / total;
    return <path key={status} class={`share ${status}`} d={`M${start} 54H${x}`} />;
  });
  return <>{parts}</>;
}

/** The arrowheads that the styles of lines refer to. */
export function Markers() {
  const marker = (id: string, shape: string) => (
    <marker
      id={id}
      markerUnits="userSpaceOnUse"
      markerWidth="12"
      markerHeight="10"
      refX="12"
      refY="5"
      orient="0"
    >
      <path d={shape} />
    </marker>
  );
  return (
    <defs>
      {marker('arrow', 'M5 1.5l7 3.5-7 3.5z')}
      {marker('lit-arrow', 'M4 1l8 4-8 4z')}
      {marker('diamond', 'M0 5l6-4.5L12 5l-6 4.5z')}
    </defs>
  );
}
