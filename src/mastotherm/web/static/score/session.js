// One patient's files on the server, and all that can be done to them.

import { $ } from "../dom.js";
import { onCommit, sendDraft } from "../drafts.js";
import { readPixels, recall, request } from "../http.js";
import { present, state, update } from "../state.js";

const NOBODY = {
  /** In memory alone, so that no other tab can come by it, not even a duplicated one. */
  key: null,
  summary: { patient: "", cards: [], rivals: [] },
  card: null,
  original: null,
  shown: null,
  draft: {},
  /** Null from a change until the report on it has come. */
  report: null,
  /** Files that were not taken: `{ name, reason }`. */
  passed: [],
};

Object.assign(state, NOBODY, { facts: null, busy: "", problem: "" });

const pictures = new Map();
const ask = (method, path, options) => request(method, `sessions/${state.key}${path}`, options);
const ofImage = (path = "") => `/images/${state.card.number}${path}`;

/** Null where the file cannot be read. */
export async function pixels({ number, rows }, small = false) {
  const load = async () =>
    readPixels(await ask("GET", `/images/${number}/pixels`, { query: { small } }));
  return rows ? recall(pictures, [state.key, number, small].join(), load).catch(() => null) : null;
}

let last = Promise.resolve();
let waiting = 0;

/** Actions run one after another. The report is fetched once, after the last of them. */
export function run(action) {
  waiting++;
  last = last.then(async () => {
    await attempt(action);
    if (!--waiting) await attempt(fetchReport);
    if (!waiting) update({ busy: "" });
  });
  return last;
}

async function attempt(action) {
  try {
    await action();
  } catch (error) {
    if (error.gone) forget();
    update({ problem: error.message, draft: {} });
  }
}

async function fetchReport() {
  const { cards, rivals } = state.summary;
  if (state.report || !cards.length || rivals.length) return;
  update({ report: await (await ask("GET", "/report")).json() });
}

async function change(method, path, body) {
  update({ report: null, busy: "Scoring…", problem: "" });
  await ask(method, path, { body });
  await refresh();
}

async function refresh() {
  const place = Math.max(state.summary.cards.indexOf(state.card), 0);
  const summary = await (await ask("GET", "")).json();
  const { cards } = summary;
  const same = cards.find(({ number }) => number === state.card?.number);
  if (cards.length) await show(same ?? cards[place] ?? cards.at(-1), { summary });
  else update({ summary, card: null });
}

async function show(card, changes) {
  const shown = await pixels(card);
  const draft = card.number === state.card?.number ? state.draft : {};
  present(card);
  update({ ...changes, original: shown, shown, draft });
}

const saveDraft = () => sendDraft((circles) => change("PUT", ofImage("/circles"), circles));
onCommit(() => run(saveDraft));

/** The draft is saved first. A key pressed in haste must not act on an image not yet shown. */
function onThisImage(action) {
  const number = state.card?.number;
  return run(() => number === state.card?.number && saveDraft().then(action));
}

const go = (choose) => run(() => saveDraft().then(() => state.card && show(choose())));
export const open = (number) =>
  go(() => state.summary.cards.find((card) => card.number === number) ?? state.card);
export const step = (by) =>
  go(() => {
    const { cards } = state.summary;
    return cards.at((cards.indexOf(state.card) + by) % cards.length);
  });

export const reset = () =>
  onThisImage(() => change("PUT", ofImage("/circles"), { left: null, right: null }));
export const correctView = (view) => onThisImage(() => change("PUT", ofImage("/view"), { view }));
export const remove = () => onThisImage(() => change("DELETE", ofImage()));
export const declareAbsent = (side) => run(() => change("PUT", "/absent", { side }));
export const vouch = () => run(() => change("POST", "/vouch"));

const sendId = () => change("PUT", "/patient", { patient: $("patient").value });
export const rename = () => run(() => state.key && sendId());

/** Her ID goes with her files. One that was typed before any came is for the next. */
export function forget() {
  if (state.key) ask("DELETE", "", { keepalive: true }).catch(() => {});
  pictures.clear();
  if (state.card) $("patient").value = "";
  update({ ...NOBODY, problem: "" });
}

export const clear = () => run(forget);

/** `listing` gives `{ name, file }` for each. They are the next patient's, unless `adding`. */
export const take = (listing, { adding }) =>
  run(async () => {
    const files = await listing;
    const { mostFiles } = state.facts;
    if (!files.length) throw new Error("There is no file in that.");
    if (files.length > mostFiles) {
      throw new Error(`One patient may have ${mostFiles} files at most, and these are more.`);
    }
    if (adding) await saveDraft();
    else forget();
    update({ report: null, passed: [], problem: "" });
    state.key ??= await (await request("POST", "sessions")).json();
    for (const [index, each] of files.entries()) {
      update({ busy: `Reading ${index + 1} of ${files.length}…` });
      const reason = await upload(each);
      if (reason) update({ passed: [...state.passed, { name: each.name, reason }] });
    }
    await sendId();
  });

/** Resolves to the reason, if the file is not taken. */
async function upload({ name, file }) {
  const { largestFile } = state.facts;
  if (file.size > largestFile) return `it is above the limit of ${largestFile >> 20} MB.`;
  try {
    await ask("PUT", "/files", { query: { name }, body: file });
  } catch (error) {
    if (error.refused) return error.message;
    await refresh().catch(() => {}); // the page must show all that a report would rest on
    throw error;
  }
}

export const start = () =>
  run(async () => {
    const facts = await (await request("GET", "scoring")).json();
    update({ facts, leastRadius: facts.leastRadius });
  });
