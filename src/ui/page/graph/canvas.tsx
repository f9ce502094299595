import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { type Camera, fitting, framing, panned, revealing, type Size, zoomed } from './camera.ts';
import type { Box } from './geometry.ts';
import { GROUP_HEADER } from './layout.ts';

/** Where things are, which is all that the camera needs of a layout. */
interface Layout {
  bounds: Box;
  groups: { key: string; box: Box; nodes: { key: string }[] }[];
  nodes: { key: string; box: Box }[];
}

interface Props {
  layout: Layout;
  /** The key of the node or group to keep in view. */
  subject: string | undefined;
  /** Names what the reader asked to see. A new layout for the same request, as after a saved file, moves nothing. */
  request: string;
  children: ComponentChildren;
}

const ZOOM_STEP = 1.3;
const PAN_STEP = 80;
/** A pointer that moves less than this is clicking. */
const DRAG_THRESHOLD = 4;

const ARROWS: Record<string, [number, number]> = {
  ArrowLeft: [PAN_STEP, 0],
  ArrowRight: [-PAN_STEP, 0],
  ArrowUp: [0, PAN_STEP],
  ArrowDown: [0, -PAN_STEP],
};

/** Pans and zooms what is drawn on it, by pointer and by keyboard. */
export function Canvas({ layout, subject, request, children }: Props) {
  const svg = useRef<SVGSVGElement>(null);
  const drag = useRef<{ x: number; y: number; camera: Camera }>(undefined);
  const drawn = useRef<Layout>(undefined);
  const [camera, setCamera] = useState<Camera>({ x: 0, y: 0, scale: 1 });
  const size = (): Size => svg.current?.getBoundingClientRect() ?? { width: 0, height: 0 };
  const showAll = () => setCamera(fitting(layout.bounds, size()));
  const zoom = (factor: number) =>
    setCamera((now) => zoomed(now, factor, size().width / 2, size().height / 2));

  function reveal(key: string | undefined) {
    const box = landmarkOf(layout, key);
    if (box) setCamera((now) => revealing(now, box, size()));
  }

  useLayoutEffect(() => {
    if (drawn.current === layout) reveal(subject);
    else setCamera(framing(boxesAround(layout, subject), layout.bounds, size()));
  }, [request, subject]);
  useLayoutEffect(() => {
    drawn.current = layout;
  }, [layout]);

  function onPointerMove(event: PointerEvent) {
    if (!drag.current || event.buttons === 0) return;
    const right = event.clientX - drag.current.x;
    const down = event.clientY - drag.current.y;
    // Capturing the pointer also keeps the drag from ending as a click on a node.
    if (Math.hypot(right, down) > DRAG_THRESHOLD) svg.current?.setPointerCapture(event.pointerId);
    if (svg.current?.hasPointerCapture(event.pointerId)) setCamera(panned(drag.current.camera, right, down));
  }

  function onWheel(event: WheelEvent) {
    event.preventDefault();
    const { left = 0, top = 0 } = svg.current?.getBoundingClientRect() ?? {};
    // A pinch on a touchpad arrives as small steps with the control key.
    const factor = Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002));
    setCamera((now) => zoomed(now, factor, event.clientX - left, event.clientY - top));
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const arrow = ARROWS[event.key];
    if (arrow) setCamera((now) => panned(now, ...arrow));
    else if (event.key === '+' || event.key === '=') zoom(ZOOM_STEP);
    else if (event.key === '-') zoom(1 / ZOOM_STEP);
    else if (event.key === '0') showAll();
    else return;
    event.preventDefault();
  }

  function onFocusIn({ target }: FocusEvent) {
    if (target instanceof SVGElement && target.matches(':focus-visible')) reveal(target.dataset.key);
  }

  return (
    <div class="canvas">
      <svg
        ref={svg}
        role="application"
        aria-label="The graph. Arrow keys pan, plus and minus zoom, zero fits, and Tab goes through it."
        tabindex={0}
        onPointerDown={({ clientX, clientY }) => {
          drag.current = { x: clientX, y: clientY, camera };
        }}
        onPointerUp={() => {
          drag.current = undefined;
        }}
        onPointerMove={onPointerMove}
        onDragStart={(event) => event.preventDefault()}
        onWheel={onWheel}
        onKeyDown={onKeyDown}
        onFocusIn={onFocusIn}
      >
        <g transform={`translate(${camera.x} ${camera.y}) scale(${camera.scale})`}>{children}</g>
      </svg>
      <div class="zoom segmented">
        <button type="button" aria-label="Zoom out" onClick={() => zoom(1 / ZOOM_STEP)}>
          −
        </button>
        <button type="button" onClick={showAll}>
          Fit
        </button>
        <button type="button" aria-label="Zoom in" onClick={() => zoom(ZOOM_STEP)}>
          +
        </button>
      </div>
    </div>
  );
}

/** A node, or the corner of a group that bears its name. */
function landmarkOf({ nodes, groups }: Layout, key: string | undefined): Box | undefined {
  const group = groups.find((candidate) => candidate.key === key)?.box;
  if (group) return { ...group, width: Math.min(group.width, 200), height: GROUP_HEADER };
  return nodes.find((node) => node.key === key)?.box;
}

/** From the widest: the subject's group, and the subject. Without a subject, the place to start reading. */
function boxesAround(layout: Layout, subject: string | undefined): Box[] {
  const { nodes, groups } = layout;
  const group = groups.find(
    ({ key, nodes }) => key === subject || nodes.some((node) => node.key === subject),
  );
  const node = nodes.find(({ key }) => key === subject);
  const [first] = [...groups].sort((a, b) => a.box.x - b.box.x || a.box.y - b.box.y);
  const boxes = group || node ? [group?.box, node?.box] : [first?.box];
  return boxes.filter((box) => box !== undefined);
}
