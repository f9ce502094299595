import { plural } from '../../../diagnostics/words.ts';
import { countWords, StatusIcon, statusWord } from '../parts/status.tsx';
import { type Counts, leadingStatus, type Shown, STATUSES } from '../project.ts';
import type { Box } from './geometry.ts';
import { GROUP_HEADER, type Layout, linesOfTable, shortened } from './layout.ts';

type Node = Layout['nodes'][number];
type Group = Layout['groups'][number];

const TABLE_GLYPH = 'M10 12.5h11v9H10zM10 15.5h11M14 15.5v6';

function at({ x, y }: Box): string {
  return `translate(${x} ${y})`;
}

export function SourceShape({ node: { key, label, box } }: { node: Node }) {
  const [schema, table] = linesOfTable(label);
  return (
    <g class="source-table" transform={at(box)} data-key={key}>
      <title>{`Source table ${label}`}</title>
      <rect width={box.width} height={box.height} rx={box.height / 2} />
      <path d={TABLE_GLYPH} />
      <text class="schema" x="27" y="14">
        {shortened(schema)}
      </text>
      <text x="27" y="27">
        {shortened(table)}
      </text>
    </g>
  );
}

interface TransformProps {
  node: Node;
  href: string;
  status: Shown;
  isPaused: boolean;
  isSelected: boolean;
}

export function TransformShape({ node, href, status, isPaused, isSelected }: TransformProps) {
  const { key, id, label, box } = node;
  const state = `${statusWord(status)}${isPaused ? ', paused' : ''}`;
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
          {shortened(label)}
        </text>
        <text class="state" x="34" y="34">
          {statusWord(status)}
        </text>
        {isPaused && (
          <g class="paused" transform={`translate(${box.width - 56} -7)`}>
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
  isSelected: boolean;
  onToggle(name: string, isOpen: boolean): void;
}

/** A card while the group is closed; once it is open, the title of its frame. */
export function GroupShape({ group, href, counts, isSelected, onToggle }: GroupProps) {
  const { key, name, members, nodes, box } = group;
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
        aria-label={`group ${name}: ${summary}`}
        aria-current={isSelected}
      >
        <title>{`${name}: ${plural(members.length, 'transform')}`}</title>
        <rect width={box.width} height={isOpen ? GROUP_HEADER - 4 : box.height} rx="12" />
        <StatusIcon status={status} x={14} y={12} />
        <text class="name" x="37" y="24.5">
          {shortened(name)}
        </text>
        {!isOpen && (
          <>
            <text class="state" x="14" y="44">
              {summary}
            </text>
            <StatusBar counts={counts} total={members.length} width={box.width - 28} />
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
