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
/** Names cannot be read at a smaller scale. */
const READABLE = 0.65;
/** For a graph that is shown only in part anyway. */
const COMFORTABLE = 0.8;

export function fitting(box: Box, size: Size): Camera {
  const scale = Math.min((size.width - 2 * MARGIN) / box.width, (size.height - 2 * MARGIN) / box.height);
  return centredOn(box, size, clamp(scale, SMALLEST, LARGEST_FIT));
}

/**
 * The whole graph if its names can be read that way. Otherwise a readable part of it, around the first of
 * these boxes that fits, or else the top left corner of the last.
 */
export function framing(boxes: Box[], bounds: Box, size: Size): Camera {
  const whole = fitting(bounds, size);
  if (whole.scale >= READABLE) return whole;
  const box = boxes.find((each) => fitting(each, size).scale >= READABLE) ?? boxes.at(-1) ?? bounds;
  const fitted = fitting(box, size).scale;
  const scale = fitted >= READABLE ? Math.min(fitted, COMFORTABLE) : COMFORTABLE;
  const centred = centredOn(box, size, scale);
  const x = Math.max(centred.x, MARGIN - box.x * scale);
  const y = Math.max(centred.y, MARGIN - box.y * scale);
  return {
    scale,
    x: filling(x, bounds.x * scale, bounds.width * scale, size.width),
    y: filling(y, bounds.y * scale, bounds.height * scale, size.height),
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
  return centredOn(box, size, scale >= READABLE ? scale : COMFORTABLE);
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
