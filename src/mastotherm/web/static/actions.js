// What a rater can do to the image shown.

import * as api from "./api.js";
import { count } from "./dom.js";
import { commit, draft, onCommit } from "./drafts.js";
import { changeOf, proposals } from "./marking.js";
import { notify } from "./notice.js";
import { state, update } from "./state.js";
import * as work from "./work.js";

onCommit(() => work.run(work.saveDraft));

/** Whatever comes next, the draft is saved first. */
const afterDraft = (action) => async () => {
  await work.saveDraft();
  await action();
};
const onThisImage = (action) => work.runHere(afterDraft(action));
const change = (what) => work.save([changeOf(state.card, what)]);

export const open = (number) =>
  work.run(afterDraft(() => work.show(number).then(() => update({ sheet: null }))));
export const step = (by) => work.run(afterDraft(() => work.show(work.neighbour(by))));
export const skip = () => work.run(afterDraft(showNextOpen));
export const undo = () => work.run(() => work.retrace("undo"));
export const redo = () => work.run(() => work.retrace("redo"));
export const refresh = () => work.run(afterDraft(() => state.card && work.refresh()));

async function showNextOpen() {
  const [next] = work.openAfter(state.card.number);
  if (next) await work.show(next);
  else notify("No other image is left to do.");
}

export const accept = () =>
  onThisImage(async () => {
    if (state.card.status === "open") {
      const circles = proposals(state.card);
      const side = Object.keys(circles).find((each) => !circles[each]);
      if (!state.shown) return notify("This image cannot be shown. Skip or exclude it.");
      if (side) {
        update({ side });
        return notify(`Draw her ${side} breast, or press Delete if it is absent.`);
      }
      await change({ circles });
    }
    await showNextOpen();
  });

export function declareAbsent() {
  draft(state.side, null);
  commit();
}

export const correctView = (view) => onThisImage(() => change({ view }));
export const takeBack = () => onThisImage(() => change({ excluded: false }));

export const exclude = (reason) =>
  onThisImage(async () => {
    await change({ excluded: true, reason });
    await showNextOpen();
  });

/** Accepts this image too. Frames that were marked already stay, unless `overwrite`. */
export const copyToFrames = ({ overwrite }) =>
  onThisImage(async () => {
    const { card } = state;
    if (Object.values(proposals(card)).includes(null)) return notify("Mark this one first.");
    const circles = Object.fromEntries(Object.entries(card.marks).map(([s, m]) => [s, m.circle]));
    const isUntouched = (frame) => !Object.values(frame.marks).some((mark) => mark.drawn);
    const frames = (await Promise.all(card.frames.map(api.card))).filter(
      (f) => f.view === card.view && f.status !== "excluded" && (overwrite || isUntouched(f)),
    );
    if (!frames.length) {
      const marked = "Her other frames are marked already. Shift+C overwrites them.";
      return notify(card.frames.length && !overwrite ? marked : "She has no other frame.");
    }
    await work.save([
      changeOf(card, { circles: proposals(card) }),
      ...frames.map((frame) => changeOf(frame, { circles })),
    ]);
    notify(`Copied to ${count(frames.length, "frame")}.`);
  });

export const showLayer = (layer) =>
  work.run(() => {
    state.layer = layer;
    return work.show(state.card.number);
  });

export const become = (who) => work.run(afterDraft(() => work.become({ ...state.rater, ...who })));

/** The study is asked again, since a save can have arrived although its answer did not. */
export function discard() {
  update({ problem: null, draft: {} });
  work.run(() => state.card && work.refresh().catch(() => {}));
}
