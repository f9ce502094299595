import type { Box } from './geometry.ts';

/** A point of the graph is drawn at `x + scale * its x`, and likewise for `y`. */
export interface Camera {
  x: number;
  y: number;
  scale: number;
}

export interface Size {
  width: number;
  height: number;
}

const MARGIN = 20;
const SMALLEST = 0.02;
const LARGEST = 2.5;
const LARGEST_FIT = 1.15;
/** Names are drawn at about 9 px at this scale, and cannot be read at a smaller one. */
const READABLE = 0.7;

export function fitting(box: Box, size: Size): Camera {
  const scale = Math.min((size.width - 2 * MARGIN) / box.width, (size.height - 2 * MARGIN) / box.height);
  return centredOn(box, size, clamp(scale, SMALLEST, LARGEST_FIT));
}

/**
 * The whole graph if its names can be read that way. Otherwise a readable part of it, around the first of
 * these boxes that fits, or else the left end of the last.
 */
export function framing(boxes: Box[], bounds: Box, size: Size): Camera {
  const fits = (box: Box) => fitting(box, size).scale >= READABLE;
  if (fits(bounds)) return fitting(bounds, size);
  const box = boxes.find(fits) ?? boxes.at(-1) ?? bounds;
  const { x, y } = centredOn(box, size, READABLE);
  const fromLeftEnd = Math.max(x, MARGIN - box.x * READABLE);
  return {
    scale: READABLE,
    x: filling(fromLeftEnd, bounds.x * READABLE, bounds.width * READABLE, size.width),
    y: filling(y, bounds.y * READABLE, bounds.height * READABLE, size.height),
  };
}

/** The offset nearest to the wanted one that wastes no room beyond the graph's edges. */
function filling(wanted: number, start: number, length: number, room: number): number {
  if (length + 2 * MARGIN <= room) return (room - length) / 2 - start;
  return clamp(wanted, room - MARGIN - start - length, MARGIN - start);
}

/** Moves only if the box is out of view, or too small to read. */
export function revealing(camera: Camera, box: Box, size: Size): Camera {
  const { x, y, scale } = camera;
  const fitsAcross = x + box.x * scale >= 0 && x + (box.x + box.width) * scale <= size.width;
  const fitsDown = y + box.y * scale >= 0 && y + (box.y + box.height) * scale <= size.height;
  if (fitsAcross && fitsDown && scale >= READABLE) return camera;
  return centredOn(box, size, Math.max(scale, READABLE));
}

/** The point of the screen at `x`, `y` stays where it is. */
export function zoomed(camera: Camera, factor: number, x: number, y: number): Camera {
  const scale = clamp(camera.scale * factor, SMALLEST, LARGEST);
  const ratio = scale / camera.scale;
  return { scale, x: x - (x - camera.x) * ratio, y: y - (y - camera.y) * ratio };
}

export function panned(camera: Camera, right: number, down: number): Camera {
  return { ...camera, x: camera.x + right, y: camera.y + down };
}

function centredOn(box: Box, size: Size, scale: number): Camera {
  return {
    scale,
    x: size.width / 2 - (box.x + box.width / 2) * scale,
    y: size.height / 2 - (box.y + box.height / 2) * scale,
  };
}

function clamp(value: number, least: number, most: number): number {
  return Math.min(Math.max(value, least), most);
}
