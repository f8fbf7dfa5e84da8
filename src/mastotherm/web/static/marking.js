// The marking page's state, all of it, and the part that outlives a reload.

import { hasDraft } from "./drafts.js";
import { state, watch } from "./state.js";

/** What a tab keeps. It holds for one study only, which `key` names. */
export const blank = () => ({
  key: null,
  /** `{ name, alone }`, or null until it is settled who is marking. */
  rater: null,
  /** The rater's own choices on the sheet, by number: false, or the circles that were ticked. */
  ticks: {},
  /** The draft as a change, so that it can be saved after a reload. */
  unsaved: null,
});

Object.assign(state, blank(), JSON.parse(sessionStorage.getItem("marking")), {
  study: null,
  /** Each image's status by its number, the least confident first. */
  queue: new Map(),
  layer: "original",
  /** The position of the frame shown, in a sequence. */
  frame: 0,
  /** Edits by number. The last of each list is the next. */
  edits: { undo: [], redo: [] },
  /** The contact sheet while it is open: `{ tiles, passed }`. Passed images stay off it. */
  sheet: null,
  /** The sheet has only just replaced another, so nobody has looked at it yet. */
  unseen: false,
  /** The retraining's progress, as the server tells it. */
  learning: { state: "idle", before: {}, after: {} },
  saving: false,
  /** What went wrong last: `{ text, unsaved, retry }`. */
  problem: null,
});

export const changeOf = ({ number, revision }, change) => ({ number, revision, ...change });

/** By side, the circles that only the locator stands for. Null where it found none. */
export function proposals(card) {
  const undrawn = Object.entries(card.marks).filter(([, mark]) => !mark.drawn);
  return Object.fromEntries(undrawn.map(([side, mark]) => [side, mark.circle]));
}

watch(() => {
  const { card, draft } = state;
  if (card) state.unsaved = hasDraft() ? changeOf(card, { circles: draft }) : null;
  const kept = Object.keys(blank()).map((name) => [name, state[name]]);
  sessionStorage.setItem("marking", JSON.stringify(Object.fromEntries(kept)));
});
