// Playing a sequence, and stepping through its frames. The circles stay where they are.

import * as api from "./api.js";
import { $, clamp, figure } from "./dom.js";
import { state, update, watch } from "./state.js";

const PACE = 200; // ms for each frame
const NEAR = [1, 2, 3, -1]; // frames that are fetched before they are asked for

/** The frame that is on its way, the timer while it plays, and the image that both belong to. */
let [wanted, timer, number] = [null, null, null];

const length = () => state.card.sequence.seconds.length;
const load = (frame) =>
  Promise.all(["original", state.layer].map((l) => api.frame(state.card, l, frame)));

/** One request at a time, so that a dragged slider skips the frames that it has passed. */
async function goTo(frame) {
  const isLoading = wanted !== null;
  wanted = frame;
  if (isLoading) return;
  const [from, { layer }] = [number, state];
  const [original, shown] = await load(frame).catch(() => [null, null]);
  const latest = wanted;
  wanted = null;
  if (number !== from || !state.card.sequence) return;
  if (layer !== state.layer) return goTo(latest);
  update({ frame, original, shown });
  if (latest !== frame) return goTo(latest);
  prefetch(frame);
}

function prefetch(frame) {
  for (const by of NEAR) load((frame + by + length()) % length()).catch(() => {});
}

function pause() {
  clearInterval(timer);
  timer = null;
  $("play-label").textContent = "Play";
}

export function toggle() {
  if (timer || !state.card.sequence) return pause();
  const advance = () => wanted === null && goTo((state.frame + 1) % length());
  timer = setInterval(advance, PACE);
  $("play-label").textContent = "Pause";
  advance();
}

function seek(frame) {
  pause();
  if (state.card.sequence) goTo(clamp(frame, 0, length() - 1));
}

export const step = (by) => seek((wanted ?? state.frame) + by);

$("frame").oninput = () => seek($("frame").valueAsNumber);
$("frame").onpointerup = () => $("frame").blur(); // it hands the keys back

watch(() => {
  const { card, frame, sheet } = state;
  if (!card) return;
  if (sheet || card.number !== number || !card.sequence) pause();
  if (card.sequence && card.number !== number) prefetch(frame);
  ({ number } = card);
  $("player").hidden = !card.sequence;
  if (!card.sequence) return;
  const { seconds, assumed } = card.sequence;
  const time = `${assumed ? "about " : ""}${figure(+seconds[frame].toFixed(1))} s`;
  Object.assign($("frame"), { max: length() - 1, value: wanted ?? frame });
  $("moment").textContent = `Frame ${figure(frame + 1)} of ${figure(length())}, ${time}`;
});
