// Asking the study, in a rater's name.

import { readPixels, recall, request } from "./http.js";
import { state } from "./state.js";

const PATIENCE = 90_000; // ms; longer than the server waits for a locked study

/** The newest launch's page leaves its token for older tabs of this study, at this origin only. */
export const shareToken = () => localStorage.setItem(state.key, location.hash);

async function ask(method, path, { rater = state.rater, study = state.key, query, body } = {}) {
  const who = rater && { rater: rater.name, alone: rater.alone };
  const send = () =>
    request(method, path, {
      query: { ...who, ...(study && { study }), ...query },
      body,
      signal: AbortSignal.timeout(PATIENCE),
    });
  return send().catch((error) => {
    const token = error.forbidden && state.key && localStorage.getItem(state.key);
    if (!token) throw error;
    history.replaceState(null, "", token);
    return send();
  });
}

export const get = async (path, options) => (await ask("GET", path, options)).json();
export const post = async (path, body) => (await ask("POST", path, { body })).json();

const cards = new Map();
const layers = new Map();
const frames = new Map();

export const card = (number) => recall(cards, number, () => get(`images/${number}`));
export const remember = (card) => cards.set(card.number, Promise.resolve(card));
export const forgetCards = () => cards.clear();

const recallPixels = (cache, number, query) =>
  recall(cache, JSON.stringify([number, query]), async () =>
    readPixels(await ask("GET", `images/${number}/pixels`, { query }), query.layer),
  );

export const pixels = (number, layer, small = false) =>
  recallPixels(layers, number, { layer, small });

/** Frames have a cache of their own, so that a long sequence cannot push the queue out. */
export const frame = ({ number, sequence }, layer, frame) =>
  !sequence || frame === sequence.reference
    ? pixels(number, layer)
    : recallPixels(frames, number, { layer, frame });
