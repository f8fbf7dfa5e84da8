// Dice in two tables: the locator's before and after it learns, and that between raters.

import { refresh } from "./actions.js";
import * as api from "./api.js";
import { $, html } from "./dom.js";
import { notify } from "./notice.js";
import { state, update, watch } from "./state.js";
import * as work from "./work.js";

const POLL = 700; // ms
const GROUP_NAMES = { frontal: "Frontal", oblique: "45°", lateral: "90°" };
const LEARNING = {
  idle: "",
  running: "Learning… You can go on marking.",
  done: "There are too few marked patients to score it on.",
  failed: "It could not learn. The terminal says why.",
};

const dice = (value) => value?.toFixed(3) ?? "–";

function fillTable(table, rows) {
  const row = (cells) => html("tr", {}, ...cells.map((cell) => html("td", {}, cell)));
  table.tBodies[0].replaceChildren(...rows.map(row));
  table.hidden = !rows.length;
}

function showLearning({ state, before, after }) {
  const groups = Object.keys(GROUP_NAMES).filter((group) => group in before || group in after);
  fillTable($("dice"), groups.map((g) => [GROUP_NAMES[g], dice(before[g]), dice(after[g])]));
  $("learning").textContent = groups.length ? "" : LEARNING[state];
  $("learn").disabled = state === "running";
  $("sheet-learning").hidden = state !== "running";
}

watch(() => showLearning(state.learning));

async function follow(progress) {
  update({ learning: progress });
  if (progress.state !== "running") return;
  while (progress.state === "running") {
    await new Promise((resolve) => setTimeout(resolve, POLL));
    progress = await api.get("learning").catch(() => ({ ...progress, state: "failed" }));
  }
  await refresh();
  update({ learning: progress });
  notify(progress.state === "done" ? "These are the new proposals." : LEARNING.failed);
}

/** After a reload: the server goes on learning without the page. */
export const rejoinLearning = () => api.get("learning").then(follow, () => {});

export const learn = () =>
  work.run(async () => {
    await work.saveDraft();
    follow(await api.post("learning"));
  });

export const showAgreement = () =>
  work.run(async () => {
    const pairs = await api.get("agreement");
    const row = (pair) => [...pair.raters, `${pair.breasts}`, dice(pair.dice)];
    fillTable($("pairs"), pairs.map(row));
    $("no-pairs").hidden = pairs.length > 0;
    $("agreement").showModal();
  });
