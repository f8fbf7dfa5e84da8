// All that the scoring page knows. The other modules show it, and `session.js` changes it.

import { hasDraft } from "../drafts.js";
import { state } from "../state.js";

/** What belongs to one patient. It is replaced as a whole, so nothing passes to the next. */
export const NOBODY = {
  /** In memory alone, so that no other tab can come by it, not even a duplicated one. */
  key: null,
  summary: { patient: "", cards: [], doubts: {} },
  card: null,
  original: null,
  shown: null,
  draft: {},
  /** The text in the ID's field, and the one that the server has. */
  typed: "",
  id: "",
  /** Null from a change until the report on it has come. */
  report: null,
  downloaded: false,
  /** Whether a circle, a view or an absent breast was set since the last download. */
  adjusted: false,
  /** Files that were not taken: `{ name, reason }`. */
  passed: [],
};

Object.assign(state, NOBODY, {
  facts: null,
  /** The key of the next patient's files, while they are being read. */
  arriving: null,
  /** `{ title, text, answers, reply }`, while the page waits for the user. */
  question: null,
  busy: "",
  problem: "",
});

export const hasUnsavedWork = () => state.adjusted || hasDraft();
export const hasDoubts = () => Object.keys(state.summary.doubts).length > 0;
export const outcome = () => (state.facts?.scores ? "scored" : "measured");
