// The keys and buttons, and the start.

import * as actions from "./actions.js";
import * as display from "./display.js";
import { $ } from "./dom.js";
import "./panel.js";
import * as scores from "./scores.js";
import * as sheet from "./sheet.js";
import { cancelDrag, isDragging } from "./stage.js";
import * as viewport from "./viewport.js";
import { hasDraft, state } from "./work.js";

const ZOOM_STEP = Math.SQRT2;

function askToExclude() {
  if (state.card.status === "excluded") return actions.takeBack();
  $("reason").value = "";
  $("excluding").showModal();
}

function turnView(by) {
  const views = [...$("view").options].map((option) => option.value);
  actions.correctView(views.at((views.indexOf(state.card.view) + by) % views.length));
}

const undo = () => actions.undo().then(sheet.refill);
const help = () => $("help").showModal();
const layers = [...$("layers").children].map(({ value }) => () => actions.showLayer(value));

const EVERYWHERE = { g: sheet.toggle, u: undo, "Ctrl+z": undo, t: scores.learn, "?": help };

/** These act again and again while they are held. Nothing that accepts an image does. */
const HELD = {
  ArrowRight: () => actions.step(1),
  ArrowLeft: () => actions.step(-1),
  "Shift+ArrowRight": () => actions.nudge({ x: 1 }),
  "Shift+ArrowLeft": () => actions.nudge({ x: -1 }),
  "Shift+ArrowDown": () => actions.nudge({ y: 1 }),
  "Shift+ArrowUp": () => actions.nudge({ y: -1 }),
  ArrowUp: () => actions.nudge({ radius: 1 }),
  ArrowDown: () => actions.nudge({ radius: -1 }),
  "+": () => viewport.zoomBy(ZOOM_STEP),
  "=": () => viewport.zoomBy(ZOOM_STEP),
  "-": () => viewport.zoomBy(1 / ZOOM_STEP),
};

const ON_AN_IMAGE = {
  ...EVERYWHERE,
  ...HELD,
  ...Object.fromEntries(layers.map((show, index) => [index + 1, show])),
  Enter: actions.accept,
  n: actions.skip,
  l: () => actions.select("left"),
  r: () => actions.select("right"),
  Delete: actions.declareAbsent,
  Backspace: actions.declareAbsent,
  v: () => turnView(1),
  "Shift+v": () => turnView(-1),
  c: () => actions.copyToFrames({ overwrite: false }),
  "Shift+c": () => actions.copyToFrames({ overwrite: true }),
  x: askToExclude,
  p: display.nextPalette,
  a: display.resetRange,
  0: viewport.fit,
};

const ON_THE_SHEET = {
  ...EVERYWHERE,
  Enter: sheet.accept,
  Escape: sheet.toggle,
  o: () => sheet.openAlone(),
  ArrowRight: () => sheet.moveFocus(1),
  ArrowLeft: () => sheet.moveFocus(-1),
  ArrowDown: () => sheet.moveFocus(sheet.COLUMNS),
  ArrowUp: () => sheet.moveFocus(-sheet.COLUMNS),
};

/** Shift is left out for digits and signs, since some keyboards need it to type them. */
function nameOf({ key, ctrlKey, metaKey, shiftKey }) {
  const shift = shiftKey && /^[a-z]/i.test(key) ? "Shift+" : "";
  return (ctrlKey || metaKey ? "Ctrl+" : "") + shift + (key.length > 1 ? key : key.toLowerCase());
}

document.onkeydown = (event) => {
  const { target, key } = event;
  if (!state.card || event.altKey || document.querySelector("dialog[open]")) return;
  if (isDragging()) return void (key === "Escape" && cancelDrag());
  if (target.matches("input, select")) {
    if (key === "Escape" || (key === "Enter" && target.matches("input"))) target.blur();
    return;
  }
  if (key === "Enter" && target.matches("button:not(.tile)")) return; // it was reached by Tab
  const name = nameOf(event);
  const action = (sheet.isOpen() ? ON_THE_SHEET : ON_AN_IMAGE)[name];
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || name in HELD) action();
};

// A control that the mouse has used hands the keys back.
document.onclick = ({ target, detail }) => detail && target.closest("button:not(.tile)")?.blur();
document.onchange = ({ target }) => target.matches("select, [type=checkbox]") && target.blur();

const BUTTONS = {
  accept: "Enter", previous: "ArrowLeft", next: "ArrowRight", skip: "n", absent: "Delete",
  copy: "c", exclude: "x", undo: "u", learn: "t", zoom: "0", "show-help": "?",
};
for (const [id, key] of Object.entries(BUTTONS)) {
  $(id).onclick = () => state.card && ON_AN_IMAGE[key]();
}
$("show-agreement").onclick = scores.showAgreement;
$("exclusion").onsubmit = () => actions.exclude($("reason").value);
for (const button of document.querySelectorAll(".close")) {
  button.onclick = () => button.closest("dialog").close();
}

window.onbeforeunload = (event) => void ((hasDraft() || state.saving) && event.preventDefault());
window.onfocus = () => hasDraft() || state.problem || actions.refresh();
window.onhashchange = () => location.reload(); // a new launch's address, on the same port

actions.refresh();
scores.rejoinLearning();
