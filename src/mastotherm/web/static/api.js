// Talking to the server, and remembering what it said of recent images.

const KEPT = 80; // of each kind: two contact sheets, and the queue around the image shown
const PATIENCE = 90_000; // ms; longer than the server waits for a locked study

/** Who is marking. It outlives a reload, and each tab has its own. */
export const who = JSON.parse(sessionStorage.getItem("who")) ?? { rater: "", alone: false };

export function become(changes) {
  sessionStorage.setItem("who", JSON.stringify(Object.assign(who, changes)));
}

class Failure extends Error {
  constructor(message, status) {
    super(message);
    this.stale = status === 409;
    /** Sending it again cannot help. */
    this.refused = this.stale || status === 422;
  }
}

async function request(method, path, { query = who, body } = {}) {
  const response = await fetch(`api/${path}?${new URLSearchParams(query)}`, {
    method,
    headers: {
      Authorization: `Bearer ${location.hash.slice(1)}`,
      "Content-Type": "application/json",
    },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(PATIENCE),
  }).catch(() => {
    throw new Failure("The server does not answer. Is “mastotherm annotate” still running?");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Failure(detail ?? "The server failed. The terminal says why.", response.status);
}

export const get = async (path) => (await request("GET", path)).json();
export const post = async (path, body) => (await request("POST", path, { body })).json();

const cards = new Map();
const layers = new Map();

/** Promises are kept, so that what is on its way is not asked for twice. */
function recall(cache, key, load) {
  const promise = cache.get(key) ?? load();
  cache.delete(key);
  cache.set(key, promise);
  if (cache.size > KEPT) cache.delete(cache.keys().next().value);
  promise.catch(() => cache.delete(key));
  return promise;
}

export const card = (number) => recall(cards, number, () => get(`images/${number}`));
export const remember = (card) => cards.set(card.number, Promise.resolve(card));
export const forgetCards = () => cards.clear();

export const pixels = (number, layer, small = false) =>
  recall(layers, [number, layer, small].join(), async () => {
    const response = await request("GET", `images/${number}/pixels`, { query: { layer, small } });
    const values = new Float32Array(await response.arrayBuffer());
    const columns = Number(response.headers.get("X-Columns"));
    return { values, columns, rows: values.length / columns, layer };
  });
