// What the page asks before work would be lost, or a report would get another woman's ID.

import { $, html } from "../dom.js";
import { state, update, watch } from "../state.js";
import { hasUnsavedWork } from "./patient.js";

const dialog = $("question");

/** Resolves to a key of `answers`, or to "" after Escape. The first answer loses nothing. */
const ask = (title, text, answers) =>
  new Promise((reply) => update({ question: { title, text, answers, reply } }));

export async function mayLeave() {
  if (!hasUnsavedWork()) return true;
  const text = `What you adjusted for “${state.summary.patient}” is in no downloaded report.`;
  const answers = { stay: "Stay with her", discard: "Discard and go on" };
  return (await ask("Discard your adjustments?", text, answers)) === "discard";
}

/** Her first ID needs no question, unless her report has been downloaded without it. */
export async function whoseId() {
  const { typed, id, downloaded, summary } = state;
  if (!typed.trim() || !(id || downloaded)) return "hers";
  return ask(`Whose ID is “${typed}”?`, `The files on the page are those of “${summary.patient}”.`, {
    cancel: "Cancel",
    hers: "Correct her ID",
    next: "The next patient’s",
  });
}

function answer(value) {
  const { reply } = state.question;
  update({ question: null });
  reply(value);
}

function button([value, words]) {
  return Object.assign(html("button", { value }, words), { onclick: () => answer(value) });
}

watch(() => {
  const { question } = state;
  if (!question) return dialog.close();
  if (dialog.open) return;
  $("question-title").textContent = question.title;
  $("question-text").textContent = question.text;
  $("answers").replaceChildren(...Object.entries(question.answers).map(button));
  dialog.showModal();
});

dialog.oncancel = () => answer("");
