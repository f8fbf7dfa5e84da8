// All that is said in words, apart from the report.

import { $, html } from "../dom.js";
import { marks, state, watch } from "../state.js";
import { outcome } from "./patient.js";

const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);

function showFacts({ disclaimer, synthetic, mostFiles, largestFile }) {
  $("disclaimer").textContent = disclaimer;
  $("invented").textContent = synthetic;
  $("synthetic").hidden = !synthetic;
  $("limits").textContent = `Up to ${mostFiles} files, of ${largestFile >> 20} MB each.`;
}

function showImage({ name, frames, view, absent, rows, refusal, warnings }) {
  $("name").textContent = $("name").title = frames > 1 ? `${frames} frames: ${name}` : name;
  Object.assign($("view"), { value: view, disabled: !rows });
  $("absent").value = absent ?? "";
  $("reset").disabled = !Object.values(marks()).some((mark) => mark.drawn);
  $("warnings").replaceChildren(
    ...(refusal ? [html("li", { class: "failed" }, `Not ${outcome()}: ${refusal}`)] : []),
    ...warnings.map((text) => html("li", {}, text)),
  );
}

watch(() => {
  const { card, facts, passed, problem } = state;
  $("welcome").hidden = Boolean(card);
  $("work").hidden = $("add").hidden = $("clear").hidden = !card;
  $("busy").textContent = state.question ? "" : state.busy;
  $("problem").hidden = !problem;
  $("problem-text").textContent = sentence(problem);
  $("passed").replaceChildren(
    ...passed.map(({ name, reason }) => html("li", {}, `Passed over ${name}: ${reason}`)),
  );
  $("patient").placeholder = card ? state.summary.patient : "Her ID, if you like";
  if ($("patient").value !== state.typed) $("patient").value = state.typed;
  if (facts) showFacts(facts);
  if (card) showImage(card);
});
