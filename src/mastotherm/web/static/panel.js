// All that is said in words: progress, the image's facts, and whether the work is saved.

import * as actions from "./actions.js";
import { $, count, figure, html } from "./dom.js";
import { hasDraft, select } from "./drafts.js";
import { marks, state, update, watch } from "./state.js";

const STATUS_NAMES = {
  open: "To do",
  drawn: "Done",
  lacking: "Lacks a breast",
  excluded: "Excluded",
};

function showProgress() {
  const tally = { open: 0, drawn: 0, lacking: 0, excluded: 0 };
  for (const status of state.queue.values()) tally[status]++;
  const all = state.queue.size - tally.excluded;
  const done = tally.drawn + tally.lacking;
  Object.assign($("progress"), { max: all || 1, value: done });
  $("done").textContent = `${figure(done)} of ${count(all, "image")} marked`;
  $("remaining").textContent = outlook(tally);
}

function outlook({ open }) {
  if (state.rater.alone) return `${count(open, "image")} left for your second opinion`;
  if (!open) return "Features now come from your circles";
  return `${figure(open)} more until features use your circles`;
}

function showImage() {
  const { card } = state;
  const place = [...state.queue.keys()].indexOf(card.number) + 1;
  $("title").textContent = `${card.sequence ? "Sequence" : "Image"} ${card.number}`;
  Object.assign($("status"), { textContent: STATUS_NAMES[card.status], className: card.status });
  $("place").textContent = `${figure(place)} of ${figure(state.queue.size)}`;
  $("confidence").textContent = `${Math.round(100 * card.confidence)} %`;
  $("warnings").replaceChildren(...card.warnings.map((text) => html("li", {}, text)));
  $("view").value = card.view;
  $("copy-label").textContent = `Copy to ${count(card.frames.length, "other frame")}`;
  $("copy").disabled = !card.frames.length;
  $("exclude-label").textContent = card.status === "excluded" ? "Take back in" : "Exclude…";
  $("accept-label").textContent = card.status === "open" ? "Accept and go on" : "Go on";
  for (const button of $("layers").children) button.ariaPressed = button.value === state.layer;
  for (const button of $("sides").children) {
    const mark = marks()[button.value];
    button.disabled = !mark;
    button.ariaPressed = button.value === state.side;
    button.querySelector("small").textContent = describe(mark);
  }
}

function describe(mark) {
  if (!mark) return "far side";
  if (mark.unsaved) return "not yet saved";
  if (!mark.drawn) return mark.circle ? "proposed" : "not found";
  if (!mark.circle) return "absent";
  return mark.rater === null ? "imported" : `by ${mark.rater}`;
}

function showSaving() {
  const { problem, saving } = state;
  const [className, textContent] = saving
    ? ["saving", "Saving…"]
    : problem?.unsaved
      ? ["failed", "Not saved"]
      : hasDraft()
        ? ["saving", "Editing…"]
        : ["saved", "Saved"];
  Object.assign($("saving"), { className, textContent });
  $("problem").hidden = !problem;
  $("problem-text").textContent = (problem?.unsaved ? "Not saved. " : "") + (problem?.text ?? "");
  $("retry").hidden = !problem?.retry;
  $("dismiss").textContent = hasDraft() ? "Discard the change" : "Dismiss";
}

function showRater() {
  $("synthetic").hidden = !state.study.synthetic;
  $("scoring").hidden = !state.study.canScore;
  $("scoring").hash = location.hash;
  if (document.activeElement !== $("rater")) $("rater").value = state.rater.name;
  $("who").textContent = state.rater.name + (state.rater.alone ? ", second opinion" : "");
  $("alone").checked = state.rater.alone;
  $("undo").disabled = !state.edits.undo.length && !hasDraft();
  $("redo").disabled = !state.edits.redo.length;
}

/** The question stays until it has an answer. */
function askWho() {
  if (state.rater) return $("asking").close();
  if (!state.study || state.problem || $("asking").open) return;
  const { name, alone } = state.study.likelyRater;
  [$("asked-name").value, $("asked-alone").checked] = [name, alone];
  $("asking").returnValue = "";
  $("asking").showModal();
}

$("answer").onsubmit = () =>
  actions.become({ name: $("asked-name").value, alone: $("asked-alone").checked });
$("asking").onclose = () => $("asking").returnValue || askWho();
$("view").onchange = () => actions.correctView($("view").value);
$("rater").onchange = () => actions.become({ name: $("rater").value.trim() || state.rater.name });
$("alone").onchange = () => actions.become({ alone: $("alone").checked });
$("dismiss").onclick = actions.discard;
$("retry").onclick = () => {
  const { retry } = state.problem;
  update({ problem: null });
  retry();
};
for (const button of $("sides").children) button.onclick = () => select(button.value);
for (const button of $("layers").children) button.onclick = () => actions.showLayer(button.value);

watch(() => {
  showSaving();
  askWho();
  if (!state.card) return;
  showProgress();
  showImage();
  showRater();
});
