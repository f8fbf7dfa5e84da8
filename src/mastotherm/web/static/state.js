// The image on the stage, and who is told when it changes. Each page adds its own fields.

export const state = {
  card: null,
  /** Null if the file cannot be read. `shown` is the chosen filter's result. */
  original: null,
  shown: null,
  /** The automatic range of colours, where it must not follow the picture. */
  range: null,
  side: null,
  leastRadius: 0,
  /** By side: circles that are changed here, but not yet on the server. */
  draft: {},
};

const events = new EventTarget();
export const watch = (listener) => events.addEventListener("change", listener);

export function update(changes) {
  Object.assign(state, changes);
  events.dispatchEvent(new Event("change"));
}

export function present(card) {
  state.card = card;
  if (!(state.side in card.marks)) state.side = Object.keys(card.marks).at(-1);
}

/** The breasts of the image shown, with the draft laid over them. */
export function marks() {
  const drafted = Object.entries(state.draft).map(([side, circle]) => [
    side,
    { circle, drawn: true, unsaved: true },
  ]);
  return { ...state.card.marks, ...Object.fromEntries(drafted) };
}
