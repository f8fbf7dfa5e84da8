// The scoring page's keys and buttons, and its start.

import "./panel.js"; // first, so that the stage is on the page when it is measured
import { $ } from "../dom.js";
import { ON_THE_STAGE, onKey } from "../keys.js";
import { update } from "../state.js";
import { turnedView } from "../views.js";
import "./files.js";
import { hasUnsavedWork } from "./patient.js";
import * as session from "./session.js";
import "./report.js";
import "./strip.js";

const KEYS = {
  ...ON_THE_STAGE,
  ArrowRight: () => session.step(1),
  ArrowLeft: () => session.step(-1),
  v: () => session.correctView(turnedView(1)),
  "Shift+v": () => session.correctView(turnedView(-1)),
  u: session.reset,
  Delete: session.remove,
};
onKey((name) => KEYS[name]);

$("reset").onclick = session.reset;
$("remove").onclick = session.remove;
$("zoom").onclick = KEYS[0];
$("view").onchange = () => session.correctView($("view").value);
$("absent").onchange = () => session.declareAbsent($("absent").value || null);
$("patient").oninput = ({ target }) => update({ typed: target.value });
// Or the Enter that ends the ID would also answer the question about it.
$("patient").onkeydown = (event) => void (event.key === "Enter" && event.preventDefault());
$("patient").onblur = session.rename;
$("clear").onclick = session.clear;
$("dismiss").onclick = () => update({ problem: "" });
window.onbeforeunload = (event) => void (hasUnsavedWork() && event.preventDefault());
window.onpagehide = session.close;

session.start();
