// The large picture: its circles, and what the pointer does to them.

import { drawMarks } from "./circles.js";
import { $ } from "./dom.js";
import { commit, draft } from "./drafts.js";
import { marks, state, update, watch } from "./state.js";
import * as viewport from "./viewport.js";

const GRIP = 9; // screen pixels on either side of a rim, and twice that for a finger
const MIN_DRAG = 3; // screen pixels; less is a click, which only selects
const CURSORS = { move: "move", resize: "nwse-resize", draw: "crosshair", pan: "grabbing" };

const stage = $("stage");
let drag = null;
let pointer = null;

export const isDragging = () => drag !== null;

export function cancelDrag() {
  if (drag) update({ draft: drag.draftBefore });
  drag = null;
}

const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

/** What a press here would begin. */
function gestureAt(event) {
  const start = viewport.toImage(event);
  if (event.button > 0 || event.altKey) return { kind: "pan", start };
  const near = Object.entries(marks())
    .filter(([, mark]) => mark.circle)
    .map(([side, { circle }]) => ({ side, circle, start, apart: distance(circle, start) }))
    .sort((a, b) => a.apart - b.apart);
  if (!event.shiftKey) {
    const grip = (event.pointerType === "touch" ? 2 * GRIP : GRIP) / viewport.layout().scale;
    const byRim = near.find(({ circle, apart }) => Math.abs(apart - circle.radius) < grip);
    if (byRim) return { kind: "resize", ...byRim };
    const inside = near.find(({ circle, apart }) => apart < circle.radius);
    if (inside) return { kind: "move", ...inside };
  }
  return { kind: "draw", side: sideAt(start), start };
}

/** Her right breast is on the left of a frontal image, though she may stand off its middle. */
function sideAt({ x }) {
  const { left, right } = marks();
  if (!left || !right) return left ? "left" : "right";
  const between = () => {
    if (left.circle && right.circle) return (left.circle.x + right.circle.x) / 2;
    if (left.circle) return left.circle.x - left.circle.radius;
    return right.circle ? right.circle.x + right.circle.radius : state.card.columns / 2;
  };
  return x < between() ? "right" : "left";
}

function dragTo(event) {
  const { kind, side, circle, start, apart } = drag;
  if (kind === "pan") return viewport.bring(start, event);
  const at = viewport.toImage(event);
  // A slip of the hand beside a circle must not replace it with a dot.
  const least = kind === "draw" ? state.leastRadius : MIN_DRAG / viewport.layout().scale;
  drag.begun ||= distance(at, start) >= least;
  if (!drag.begun) return;
  if (kind === "draw") draft(side, { ...start, radius: distance(at, start) });
  else if (kind === "move") {
    draft(side, { ...circle, x: circle.x + at.x - start.x, y: circle.y + at.y - start.y });
  } else draft(side, { ...circle, radius: circle.radius + distance(at, circle) - apart });
}

function showReading() {
  const { original } = state;
  const at = pointer && viewport.toImage(pointer);
  const [x, y] = at ? [Math.round(at.x), Math.round(at.y)] : [-1, -1];
  const isOver = original && x >= 0 && y >= 0 && x < original.columns && y < original.rows;
  const value = isOver && original.values[y * original.columns + x];
  const words = () => (state.card.unit === "celsius" ? `${value.toFixed(2)} °C` : value.toFixed());
  $("reading").textContent = isOver ? words() : "";
  $("position").textContent = isOver ? `x ${x}, y ${y}` : "";
}

function render() {
  if (!state.card || !stage.offsetWidth) return;
  if (drag && drag.number !== state.card.number) drag = null;
  const { left, top, width, height, zoom } = viewport.layout();
  for (const [name, value] of Object.entries({ left, top, width, height })) {
    $("picture").style[name] = `${value}px`;
  }
  const looks = { place: viewport.toStage, letter: 18, selected: state.side };
  $("overlay").replaceChildren(...drawMarks(marks(), looks));
  Object.assign(stage.dataset, { number: state.card.number, status: state.card.status });
  $("zoom").textContent = `${Math.round(100 * zoom)} %`;
  showReading();
}

stage.onpointerdown = (event) => {
  if (!state.shown || !event.isPrimary) return;
  stage.setPointerCapture(event.pointerId);
  drag = { ...gestureAt(event), number: state.card.number, draftBefore: state.draft };
  if (drag.side) update({ side: drag.side });
};
stage.onpointermove = (event) => {
  if (!state.card || !event.isPrimary) return;
  pointer = event;
  if (drag) dragTo(event);
  stage.style.cursor = CURSORS[(drag ?? gestureAt(event)).kind];
  showReading();
};
stage.onpointerup = (event) => {
  if (!event.isPrimary) return;
  if (drag?.begun) commit();
  drag = null;
};
stage.onpointerleave = () => {
  pointer = null;
  showReading();
};
stage.onpointercancel = cancelDrag;
stage.oncontextmenu = (event) => event.preventDefault();
stage.onwheel = (event) => {
  event.preventDefault();
  if (state.card) viewport.zoomBy(Math.exp(-event.deltaY / 500), event);
};

new ResizeObserver(render).observe(stage);
watch(render);
