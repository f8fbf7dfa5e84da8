// Asking the study, in a rater's name.

import { readPixels, recall, request } from "./http.js";

const PATIENCE = 90_000; // ms; longer than the server waits for a locked study

/** Who is marking. It outlives a reload, and each tab has its own. */
export const who = JSON.parse(sessionStorage.getItem("who")) ?? { rater: "", alone: false };

export function become(changes) {
  sessionStorage.setItem("who", JSON.stringify(Object.assign(who, changes)));
}

const ask = (method, path, options) =>
  request(method, path, { query: who, signal: AbortSignal.timeout(PATIENCE), ...options });

export const get = async (path) => (await ask("GET", path)).json();
export const post = async (path, body) => (await ask("POST", path, { body })).json();

const cards = new Map();
const layers = new Map();

export const card = (number) => recall(cards, number, () => get(`images/${number}`));
export const remember = (card) => cards.set(card.number, Promise.resolve(card));
export const forgetCards = () => cards.clear();

export const pixels = (number, layer, small = false) =>
  recall(layers, [number, layer, small].join(), async () =>
    readPixels(await ask("GET", `images/${number}/pixels`, { query: { layer, small } }), layer),
  );
