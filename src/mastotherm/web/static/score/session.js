// One patient's files on the server, and all that can be done to them.

import { onCommit, sendDraft } from "../drafts.js";
import { readPixels, recall, request } from "../http.js";
import { present, state, update } from "../state.js";
import { hasDoubts, NOBODY } from "./patient.js";
import { mayLeave, whoseId } from "./question.js";

const pictures = new Map();
const askOf = (key, method, path, options) => request(method, `sessions/${key}${path}`, options);
const ask = (...question) => askOf(state.key, ...question);
const discard = (key) => key && askOf(key, "DELETE", "", { keepalive: true }).catch(() => {});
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
  if (state.report || !state.card || hasDoubts()) return;
  update({ report: await (await ask("GET", "/report")).json() });
}

async function change(method, path, body) {
  update({ report: null, busy: "Measuring…", problem: "" });
  await ask(method, path, { body });
  await refresh();
}

/** A change to the image shown, which would be work to make again. */
async function adjust(path, body) {
  update({ adjusted: true });
  await change("PUT", ofImage(path), body);
}

async function refresh() {
  const place = Math.max(state.summary.cards.indexOf(state.card), 0);
  const summary = await (await ask("GET", "")).json();
  const { cards } = summary;
  const same = cards.find(({ number }) => number === state.card?.number);
  if (cards.length) await show(same ?? cards[place] ?? cards.at(-1), { summary });
  else forget();
}

async function show(card, changes) {
  const shown = await pixels(card);
  const draft = card.number === state.card?.number ? state.draft : {};
  present(card);
  update({ ...changes, original: shown, shown, draft });
}

const saveDraft = () => sendDraft((circles) => adjust("/circles", circles));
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

export const reset = () => onThisImage(() => adjust("/circles", { left: null, right: null }));
export const correctView = (view) => onThisImage(() => adjust("/view", { view }));
export const declareAbsent = (side) => onThisImage(() => adjust("/absent", { side }));
export const remove = () => onThisImage(() => change("DELETE", ofImage()));
export const vouch = () => run(() => change("POST", "/vouch"));

/** Gives the typed ID to her or to the next patient. Resolves to false if the user cancels. */
async function saveId() {
  const { typed, id } = state;
  if (!state.card || typed === id) return true;
  const whose = await whoseId();
  if (whose === "hers") {
    await change("PUT", "/patient", { patient: typed });
    update({ id: typed });
  } else if (whose === "next" && (await mayLeave())) {
    forget({ typed });
  } else {
    update({ typed: id });
    return false;
  }
  return true;
}

export const rename = () => run(saveId);

/** `action` gets a report with all that the page shows, also what was typed a moment ago. */
export const withReport = (action) =>
  run(async () => {
    await saveDraft();
    if (!(await saveId())) return;
    await fetchReport();
    if (state.report) await action();
  });

/** All that is hers goes with her files. */
function forget(next = {}) {
  discard(state.key);
  pictures.clear();
  update({ ...NOBODY, problem: "", ...next });
}

export const clear = () => run(async () => (await mayLeave()) && forget());

export function close() {
  discard(state.arriving);
  forget();
}

/** `listing` gives `{ name, file }` for each. They are the next patient's, unless `adding`. */
export const take = (listing, { adding }) =>
  run(async () => {
    const files = await listing;
    const { mostFiles } = state.facts;
    if (!files.length) throw new Error("There is no file in that.");
    if (files.length > mostFiles) {
      throw new Error(`One patient may have ${mostFiles} files at most, and these are more.`);
    }
    await saveDraft();
    if (await saveId()) await (adding && state.card ? add(files) : admit(files));
  });

async function add(files) {
  update({ report: null });
  // Also after a failure, the page must show all that a report would rest on.
  await upload(state.key, files).finally(refresh);
}

/** The patient on the page stays until the next one's files are known to hold an image. */
async function admit(files) {
  const key = await (await request("POST", "sessions")).json();
  try {
    update({ arriving: key });
    await upload(key, files);
    const { cards } = await (await askOf(key, "GET", "")).json();
    if (!cards.some((card) => card.rows)) {
      const broken = cards.map(({ name, refusal }) => ({ name, reason: refusal }));
      return update({ passed: [...state.passed, ...broken] });
    }
    if (!(await mayLeave())) return update({ passed: [] });
    // An ID that was typed for nobody yet, or since the drop, is for these files.
    forget({ key, passed: state.passed, typed: state.typed === state.id ? "" : state.typed });
  } finally {
    if (state.key !== key) discard(key);
    update({ arriving: null });
  }
  await refresh();
  await saveId();
}

async function upload(key, files) {
  update({ passed: [], problem: "" });
  for (const [index, { name, file }] of files.entries()) {
    update({ busy: `Reading ${index + 1} of ${files.length}…` });
    const reason = await send(key, name, file);
    if (reason) update({ passed: [...state.passed, { name, reason }] });
  }
  update({ busy: "Measuring…" });
}

/** Resolves to the reason, if the file is not taken. */
async function send(key, name, file) {
  const { largestFile } = state.facts;
  if (file.size > largestFile) return `it is above the limit of ${largestFile >> 20} MB.`;
  try {
    await askOf(key, "PUT", "/files", { query: { name }, body: file });
  } catch (error) {
    if (error.refused) return error.message;
    throw error;
  }
}

export const start = () =>
  run(async () => {
    const facts = await (await request("GET", "scoring")).json();
    update({ facts, leastRadius: facts.leastRadius });
  });
