// Circles from their first move until the server has them.

import { clamp } from "./dom.js";
import { marks, state, update } from "./state.js";

const PAUSE = 350; // ms without a key, after which a run of nudges is saved as one edit

const events = new EventTarget();
/** The draft is ready to be sent, which is the page's part. */
export const commit = () => events.dispatchEvent(new Event("commit"));
export const onCommit = (listener) => events.addEventListener("commit", listener);

export const hasDraft = () => Object.keys(state.draft).length > 0;

/** Shown at once, and as unsaved until it is sent. */
export function draft(side, circle) {
  update({ side, draft: { ...state.draft, [side]: circle && fitted(circle) } });
}

export async function sendDraft(send) {
  const circles = state.draft;
  if (!hasDraft()) return;
  await send(circles);
  const movedSince = Object.entries(state.draft).filter(([side, now]) => now !== circles[side]);
  update({ draft: Object.fromEntries(movedSince) });
}

function fitted({ x, y, radius }) {
  const { rows, columns } = state.card;
  const tidy = (value, low, high) => Math.round(clamp(value, low, high) * 100) / 100;
  return {
    x: tidy(x, 0, columns - 1),
    y: tidy(y, 0, rows - 1),
    radius: tidy(radius, state.leastRadius, Math.max(rows, columns)),
  };
}

let pause;

export function nudge({ x = 0, y = 0, radius = 0 }) {
  const { circle } = marks()[state.side];
  if (!circle) return;
  draft(state.side, { x: circle.x + x, y: circle.y + y, radius: circle.radius + radius });
  clearTimeout(pause);
  pause = setTimeout(commit, PAUSE);
}

export function select(side) {
  if (side in state.card.marks) update({ side });
}
