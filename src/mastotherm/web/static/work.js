// The rater's work: the queue, the image shown, and edits on their way to the study.

import * as api from "./api.js";
import { count } from "./dom.js";
import { hasDraft, sendDraft } from "./drafts.js";
import { notify } from "./notice.js";
import { present, state, update } from "./state.js";

const AHEAD = 3; // images that are fetched before they are asked for

Object.assign(state, {
  study: null,
  /** Each image's status by its number, the least confident first. */
  queue: new Map(),
  layer: "original",
  saving: false,
  /** What went wrong last: `{ text, unsaved, retry }`. */
  problem: null,
});

let last = Promise.resolve();

/** Actions run one after another, so that each edit quotes the revision that the last one made. */
export function run(action) {
  last = last.then(action).catch(async (error) => {
    if (error.refused) update({ draft: {} });
    if (error.stale) await refresh().catch(() => {});
    const text = error.message + (error.stale ? " This is how it stands now." : "");
    const retry = error.refused ? null : () => run(action);
    update({ problem: { text, unsaved: state.saving, retry }, saving: false });
  });
  return last;
}

/** A key that is pressed in haste must not act on an image that was not yet on the screen. */
export function runHere(action) {
  const number = state.card?.number;
  return run(() => number && number === state.card.number && action());
}

/** Resolves once the study has committed the changes. */
export async function save(changes) {
  update({ saving: true });
  const { edit, cards } = await api.post("edits", changes);
  state.study.undoable.push(edit);
  take(cards);
}

export const changeOf = ({ number, revision }, change) => ({ number, revision, ...change });

export const saveDraft = () => sendDraft((circles) => save([changeOf(state.card, { circles })]));

function take(cards) {
  // An absent breast changes her other images too.
  const lacks = ({ number, status }) => [status, state.queue.get(number)].includes("lacking");
  if (cards.some(lacks)) api.forgetCards();
  for (const card of cards) {
    api.remember(card);
    state.queue.set(card.number, card.status);
    if (card.number === state.card?.number) present(card);
  }
  update({ saving: false, problem: null });
}

export async function undo() {
  if (hasDraft() && state.problem) return update({ draft: {}, problem: null });
  await saveDraft();
  const { undoable } = state.study;
  if (!undoable.length) return notify("Nothing to undo.");
  update({ saving: true });
  const cards = await api.post(`edits/${undoable.at(-1)}/undo`).catch((error) => {
    if (error.refused) undoable.pop();
    throw error;
  });
  undoable.pop();
  take(cards);
  if (cards.length === 1) await show(cards[0].number);
  notify(cards.length === 1 ? "Undone." : `Undone in ${count(cards.length, "image")}.`);
}

/** Ask again for all that another tab, or a retrained locator, may have changed. */
export async function refresh() {
  const study = await api.get("study");
  api.forgetCards();
  // Undo is for this tab's edits, and for those from before it was opened.
  if (study.rater === state.study?.rater) study.undoable = state.study.undoable;
  update({ study, queue: new Map(study.queue), leastRadius: study.leastRadius });
  if (hasDraft()) return; // it must be saved against the revision that it was drawn on
  await show(state.card?.number ?? study.bookmark ?? openAfter(null)[0] ?? study.queue[0][0]);
}

export async function show(number) {
  const isNew = number !== state.card?.number;
  const [card, original, shown] = await Promise.all([
    api.card(number),
    ...["original", state.layer].map((layer) => api.pixels(number, layer).catch(() => null)),
  ]);
  if (!isNew && hasDraft()) return update({ original, shown });
  state.queue.set(number, card.status);
  present(card);
  if (isNew && state.problem) state.problem.retry = null; // it was meant for the image before
  update({ original, shown, draft: {} });
  if (isNew) api.post(`images/${number}/bookmark`).catch(() => {});
  prefetch([...openAfter(number).slice(0, AHEAD), neighbour(1), neighbour(-1)]);
}

/** One at a time, so that a save never waits behind them all. */
async function prefetch(numbers) {
  const from = state.card.number;
  for (const number of numbers) {
    if (state.card.number !== from) return;
    const layers = ["original", state.layer].map((layer) => api.pixels(number, layer));
    await Promise.allSettled([api.card(number), ...layers]);
  }
}

/** The images that are still to do, from this one onwards and round again. */
export function openAfter(number) {
  const order = [...state.queue.keys()];
  const at = order.indexOf(number);
  const onwards = [...order.slice(at + 1), ...order.slice(0, Math.max(at, 0))];
  return onwards.filter((each) => state.queue.get(each) === "open");
}

export function neighbour(step) {
  const order = [...state.queue.keys()];
  return order.at((order.indexOf(state.card.number) + step) % order.length);
}
