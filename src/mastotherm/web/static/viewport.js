// Where the image lies on the stage. Its x and y count from the centre of the top-left pixel.

import { $, clamp } from "./dom.js";
import { state, update } from "./state.js";

const MAX_ZOOM = 16;
const MARGIN = 16; // screen pixels around the whole image

/** The middle of the stage shows this share of the width and height, so it suits any image. */
const view = { zoom: 1, across: 0.5, down: 0.5 };

export function layout() {
  const { rows, columns } = state.card;
  const box = $("stage").getBoundingClientRect();
  const fit = Math.min((box.width - 2 * MARGIN) / columns, (box.height - 2 * MARGIN) / rows);
  const scale = fit * view.zoom;
  const [width, height] = [columns * scale, rows * scale];
  const [left, top] = [box.width / 2 - view.across * width, box.height / 2 - view.down * height];
  return { box, scale, width, height, left, top, zoom: view.zoom };
}

export function toImage({ clientX, clientY }) {
  const { box, scale, left, top } = layout();
  return {
    x: (clientX - box.left - left) / scale - 0.5,
    y: (clientY - box.top - top) / scale - 0.5,
  };
}

export function toStage({ x, y, radius }) {
  const { scale, left, top } = layout();
  return { x: left + (x + 0.5) * scale, y: top + (y + 0.5) * scale, radius: radius * scale };
}

/** Slide the image until one of its points lies under the pointer. */
export function bring(point, pointer) {
  const under = toImage(pointer);
  view.across = clamp(view.across + (point.x - under.x) / state.card.columns, 0, 1);
  view.down = clamp(view.down + (point.y - under.y) / state.card.rows, 0, 1);
  update({});
}

/** About the pointer, or without one, about the middle. */
export function zoomBy(factor, pointer) {
  const point = pointer && toImage(pointer);
  view.zoom = clamp(view.zoom * factor, 1, MAX_ZOOM);
  if (view.zoom === 1) fit();
  else if (pointer) bring(point, pointer);
  else update({});
}

export function fit() {
  Object.assign(view, { zoom: 1, across: 0.5, down: 0.5 });
  update({});
}
