// Talking to the server, and remembering recent answers.

const KEPT = 80; // of each kind: two contact sheets, and the queue around the image shown

class Failure extends Error {
  constructor(message, status) {
    super(message);
    this.forbidden = status === 403;
    this.gone = status === 404;
    this.stale = status === 409;
    /** Sending it again cannot help. */
    this.refused = this.stale || status === 422;
  }
}

/** A `body` goes as JSON, unless it is a file. Other options are those of `fetch`. */
export async function request(method, path, { query = {}, body, ...options } = {}) {
  const isFile = body instanceof Blob;
  const response = await fetch(`api/${path}?${new URLSearchParams(query)}`, {
    method,
    headers: {
      Authorization: `Bearer ${location.hash.slice(1)}`,
      "Content-Type": isFile ? "application/octet-stream" : "application/json",
    },
    body: isFile ? body : JSON.stringify(body),
    ...options,
  }).catch(() => {
    throw new Failure("The server does not answer. Is mastotherm still running?");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Failure(detail ?? "The server failed. The terminal says why.", response.status);
}

export async function readPixels(response, layer = "original") {
  const values = new Float32Array(await response.arrayBuffer());
  const columns = Number(response.headers.get("X-Columns"));
  return { values, columns, rows: values.length / columns, layer };
}

/** Promises are kept, so that what is on its way is not asked for twice. */
export function recall(cache, key, load) {
  const promise = cache.get(key) ?? load();
  cache.delete(key);
  cache.set(key, promise);
  if (cache.size > KEPT) cache.delete(cache.keys().next().value);
  promise.catch(() => cache.delete(key));
  return promise;
}

window.onhashchange = () => location.reload(); // a new launch's address, on the same port
