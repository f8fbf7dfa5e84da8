// The scoring page's keys and buttons, and its start.

import "./panel.js"; // first, so that the stage is on the page when it is measured
import { $ } from "../dom.js";
import { ON_THE_STAGE, onKey } from "../keys.js";
import { update } from "../state.js";
import { turnedView } from "../views.js";
import "./files.js";
import * as intake from "./intake.js";
import "./report.js";
import "./strip.js";

const KEYS = {
  ...ON_THE_STAGE,
  ArrowRight: () => intake.step(1),
  ArrowLeft: () => intake.step(-1),
  v: () => intake.correctView(turnedView(1)),
  "Shift+v": () => intake.correctView(turnedView(-1)),
  u: intake.reset,
  Delete: intake.remove,
};
onKey((name) => KEYS[name]);

$("reset").onclick = intake.reset;
$("remove").onclick = intake.remove;
$("zoom").onclick = KEYS[0];
$("view").onchange = () => intake.correctView($("view").value);
$("patient").onchange = intake.rename;
$("clear").onclick = intake.clear;
$("dismiss").onclick = () => update({ problem: "" });
window.onpagehide = intake.forget;

intake.start();
