// The keys and buttons, and the start.

import * as actions from "./actions.js";
import { $ } from "./dom.js";
import { hasDraft } from "./drafts.js";
import { ON_THE_STAGE, onKey } from "./keys.js";
import "./panel.js";
import * as dice from "./dice.js";
import * as player from "./player.js";
import * as sheet from "./sheet.js";
import { state } from "./state.js";
import { turnedView } from "./views.js";
import * as work from "./work.js";

function askToExclude() {
  if (state.card.status === "excluded") return actions.takeBack();
  $("reason").value = "";
  $("excluding").showModal();
}

const help = () => $("help").showModal();
const layers = [...$("layers").children].map(({ value }) => () => actions.showLayer(value));

const EVERYWHERE = {
  g: sheet.toggle,
  u: actions.undo,
  "Ctrl+z": actions.undo,
  "Shift+u": actions.redo,
  "Ctrl+Shift+z": actions.redo,
  t: dice.learn,
  "?": help,
};

const ON_AN_IMAGE = {
  ...EVERYWHERE,
  ...ON_THE_STAGE,
  ...Object.fromEntries(layers.map((show, index) => [index + 1, show])),
  Enter: actions.accept,
  n: actions.skip,
  ArrowRight: () => actions.step(1),
  ArrowLeft: () => actions.step(-1),
  Delete: actions.declareAbsent,
  Backspace: actions.declareAbsent,
  v: () => actions.correctView(turnedView(1)),
  "Shift+v": () => actions.correctView(turnedView(-1)),
  c: () => actions.copyToFrames({ overwrite: false }),
  "Shift+c": () => actions.copyToFrames({ overwrite: true }),
  x: askToExclude,
  " ": player.toggle,
  ",": () => player.step(-1),
  ".": () => player.step(1),
};

const ON_THE_SHEET = {
  ...EVERYWHERE,
  Enter: sheet.accept,
  Escape: sheet.toggle,
  o: sheet.openAlone,
  ArrowRight: () => sheet.moveFocus(1),
  ArrowLeft: () => sheet.moveFocus(-1),
  ArrowDown: () => sheet.moveFocus(work.SHEET.columns),
  ArrowUp: () => sheet.moveFocus(-work.SHEET.columns),
};

onKey((name) => (state.sheet ? ON_THE_SHEET : ON_AN_IMAGE)[name]);

const BUTTONS = {
  accept: "Enter", previous: "ArrowLeft", next: "ArrowRight", skip: "n", absent: "Delete",
  copy: "c", exclude: "x", undo: "u", redo: "Shift+u", learn: "t", zoom: "0", "show-help": "?",
  play: " ",
};
for (const [id, key] of Object.entries(BUTTONS)) {
  $(id).onclick = () => state.card && ON_AN_IMAGE[key]();
}
$("show-agreement").onclick = dice.showAgreement;
$("exclusion").onsubmit = () => actions.exclude($("reason").value);
for (const button of document.querySelectorAll(".close")) {
  button.onclick = () => button.closest("dialog").close();
}

window.onbeforeunload = (event) => void ((hasDraft() || state.saving) && event.preventDefault());
window.onfocus = () => hasDraft() || state.problem || actions.refresh();

work.run(work.start).then(dice.rejoinLearning);
