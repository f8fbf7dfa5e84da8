// The rater's work: the queue, the image shown, and edits on their way to the study.

import * as api from "./api.js";
import { hasDraft, sendDraft } from "./drafts.js";
import { blank, changeOf } from "./marking.js";
import { notify } from "./notice.js";
import { autoRange } from "./paint.js";
import { present, state, update } from "./state.js";

const AHEAD = 3; // images that are fetched before they are asked for
export const SHEET = { columns: 6, rows: 4 };
const LOOK = 1000; // ms for which a sheet that has replaced another cannot be accepted

let last = Promise.resolve();
let failures = 0;

/**
 * Actions run one after another, so that each edit quotes the revision that the last one made.
 * A failure drops those that wait behind it, since they were meant to follow its success.
 */
export function run(action) {
  const before = failures;
  last = last.then(() => before === failures && action()).catch((error) => fail(error, action));
  return last;
}

async function fail(error, action) {
  const unsaved = state.saving || hasDraft();
  if (error.refused) update({ draft: {} });
  if (error.stale) await refresh().catch(() => {});
  let text = error.message;
  if (error.stale) text += " This is how it stands now.";
  if (error.forbidden) text += " Then try again here.";
  const retry = error.refused ? null : () => run(() => saveDraft().then(action));
  failures++;
  update({ problem: { text, unsaved, retry }, saving: false });
}

/** Nothing is shown, and so nothing can be edited, until it is settled who is marking. */
export async function start() {
  let study = await api.get("study", { study: null });
  if (study.key !== state.key) {
    if (state.rater) study = await api.get("study", { study: null, rater: null });
    const text = "The server now has other images, so the last change was left out.";
    update({ ...blank(), key: study.key, problem: state.unsaved && { text, unsaved: true } });
  }
  api.shareToken();
  if (!state.rater && study.likelyRater) return update({ study });
  const { unsaved } = state;
  await become(study.rater, unsaved?.number);
  if (!unsaved) return;
  update({ card: { ...state.card, revision: unsaved.revision }, draft: unsaved.circles });
  await saveDraft();
  notify("The change from before the reload is saved.");
}

/** The name changes only together with what that rater is shown. */
export async function become(who, number = state.card?.number) {
  const study = await api.get("study", { rater: who });
  const { rater, undoable, redoable } = study;
  if (rater.name !== state.rater?.name) state.ticks = {};
  Object.assign(state, { rater, edits: { undo: undoable, redo: redoable } });
  await takeStudy(study, number);
  await bookmark();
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
  state.edits = { undo: [...state.edits.undo, edit], redo: [] };
  await take(cards);
}

export const saveDraft = () => sendDraft((circles) => save([changeOf(state.card, { circles })]));

async function take(cards) {
  const lacks = ({ number, status }) => [status, state.queue.get(number)].includes("lacking");
  const changesOthers = cards.some(lacks); // an absent breast is absent on her other images too
  for (const card of cards) {
    api.remember(card);
    state.queue.set(card.number, card.status);
    if (card.number === state.card?.number) present(card);
  }
  if (changesOthers) await refresh().catch(() => {});
  update({ saving: false, problem: null });
}

/** `way` is "undo" or "redo". */
export async function retrace(way) {
  if (way === "undo" && hasDraft() && state.problem) return update({ draft: {}, problem: null });
  await saveDraft();
  const [from, to] = [state.edits[way], state.edits[way === "undo" ? "redo" : "undo"]];
  if (!from.length) return notify(`Nothing to ${way}.`);
  update({ saving: true });
  const { name, cards } = await api.post(`edits/${from.at(-1)}/${way}`).catch((error) => {
    if (error.refused) from.pop();
    throw error;
  });
  to.push(from.pop());
  await take(cards);
  notify(way === "undo" ? `Undone: ${name}. Shift+U redoes it.` : `Redone: ${name}.`);
  if (cards.length === 1) await show(cards[0].number);
  if (state.sheet) await fillSheet();
}

/** Ask again for all that another tab, or a retrained locator, may have changed. */
export const refresh = async () => takeStudy(await api.get("study"), state.card?.number);

async function takeStudy(study, number) {
  api.forgetCards();
  update({ study, queue: new Map(study.queue), leastRadius: study.leastRadius });
  if (hasDraft()) return; // it must be saved against the revision that it was drawn on
  await show(number ?? study.bookmark ?? openAfter(null)[0] ?? study.queue[0][0]);
  if (state.sheet) await fillSheet();
}

let looking;

/** The most confident first: those are the ones to accept in bulk. */
export async function fillSheet(passed = state.sheet?.passed ?? []) {
  const waiting = openAfter(null).filter((number) => !passed.includes(number));
  const size = SHEET.columns * SHEET.rows;
  const [page, next] = [waiting.reverse().slice(0, size), waiting.slice(size, 2 * size)];
  const tiles = await Promise.all(page.map(loadTile));
  const cardsOf = (each) => JSON.stringify(each.map(({ card }) => card));
  if (state.sheet && cardsOf(state.sheet.tiles) === cardsOf(tiles)) return;
  update({ sheet: { tiles, passed }, unseen: state.sheet !== null });
  clearTimeout(looking);
  looking = setTimeout(() => update({ unseen: false }), LOOK);
  next.reduce((before, n) => before.then(() => loadTile(n)), Promise.resolve()).catch(() => {});
}

async function loadTile(number) {
  const small = api.pixels(number, "original", true).catch(() => null);
  return { card: await api.card(number), pixels: await small };
}

export async function show(number) {
  const isNew = number !== state.card?.number;
  const layers = ["original", state.layer];
  const [card] = await Promise.all([
    api.card(number),
    ...layers.map((layer) => api.pixels(number, layer).catch(() => null)),
  ]);
  const range = card.sequence && (await rangeOf(card));
  const frame = isNew ? (card.sequence?.reference ?? 0) : state.frame;
  const [original, shown] = await Promise.all(
    layers.map((layer) => api.frame(card, layer, frame).catch(() => null)),
  );
  // A drag that began meanwhile keeps its image on the stage.
  if (hasDraft()) return void (isNew || update({ original, shown, frame, range }));
  state.queue.set(number, card.status);
  present(card);
  if (isNew && state.problem) state.problem.retry = null; // it was meant for the image before
  update({ original, shown, frame, range });
  if (isNew) bookmark();
  prefetch([...openAfter(number).slice(0, AHEAD), neighbour(1), neighbour(-1)]);
}

/** One range of colours from the first frame to the last, so that the warming shows. */
async function rangeOf(card) {
  const ends = [0, card.sequence.seconds.length - 1];
  const frames = await Promise.all(ends.map((n) => api.frame(card, state.layer, n).catch(() => {})));
  const limits = frames.filter(Boolean).flatMap(autoRange);
  return limits.length ? [Math.min(...limits), Math.max(...limits)] : null;
}

const bookmark = () => api.post(`images/${state.card.number}/bookmark`).catch(() => {});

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
