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
const READABLE = 0.55;
/** Nor can shapes and statuses be told apart at a smaller one than this. */
const DISCERNIBLE = 0.25;

export function fitting(box: Box, size: Size): Camera {
  const scale = Math.min((size.width - 2 * MARGIN) / box.width, (size.height - 2 * MARGIN) / box.height);
  return centredOn(box, size, clamp(scale, SMALLEST, LARGEST_FIT));
}

/** The first of these boxes that can be read when it is shown whole, or else the left end of the last. */
export function framing(boxes: Box[], size: Size): Camera | undefined {
  const whole = boxes.map((box) => fitting(box, size)).find(({ scale }) => scale >= READABLE);
  const last = boxes.at(-1);
  if (whole || !last) return whole;
  const camera = centredOn(last, size, READABLE);
  return { ...camera, x: Math.max(camera.x, MARGIN - last.x * READABLE) };
}

/** The whole box, unless it would be too small to make out. */
export function overview(box: Box, size: Size): Camera | undefined {
  const camera = fitting(box, size);
  return camera.scale >= DISCERNIBLE ? camera : undefined;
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
