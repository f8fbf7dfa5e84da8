// How the thermogram looks: its palette and range, and the colour bar.

import { $, html } from "./dom.js";
import { PALETTES, autoRange, gradient, keepsUnit, paint } from "./paint.js";
import { state, watch } from "./state.js";

const TICKS = 5;

/** Ranges that the rater has fixed, by filter and unit. Any other follows the image. */
const fixed = new Map();
const rangeKey = () => [state.shown.layer, state.card.unit].join();
let painted = null;

export const palette = () => $("palette").value;

export function nextPalette() {
  $("palette").selectedIndex = ($("palette").selectedIndex + 1) % $("palette").length;
  repaint();
}

export function resetRange() {
  if (state.shown) fixed.delete(rangeKey());
  repaint();
}

function fixRange() {
  const [low, high] = [$("low").valueAsNumber, $("high").valueAsNumber];
  if (state.shown && low < high) fixed.set(rangeKey(), [low, high]);
  repaint();
}

function repaint() {
  painted = state.shown;
  $("picture").hidden = !painted;
  $("unreadable").hidden = Boolean(painted);
  if (!painted) return;
  const range = fixed.get(rangeKey()) ?? state.range ?? autoRange(painted);
  paint($("picture"), painted, palette(), range);
  showScale(range);
}

function showScale([low, high]) {
  const digits = high - low < 2 ? 2 : 1;
  const unit = state.card.unit === "celsius" && keepsUnit(painted.layer) ? " °C" : "";
  const tick = (_, n) => (low + ((high - low) * n) / (TICKS - 1)).toFixed(digits) + unit;
  const ticks = Array.from({ length: TICKS }, tick);
  $("ticks").replaceChildren(...ticks.map((text) => html("span", {}, text)));
  $("colours").style.background = gradient(palette());
  [$("low").value, $("high").value] = [low.toFixed(digits), high.toFixed(digits)];
  $("auto").ariaPressed = !fixed.has(rangeKey());
}

$("palette").append(...Object.keys(PALETTES).map((name) => html("option", {}, name)));
$("palette").onchange = repaint;
$("low").onchange = $("high").onchange = fixRange;
$("auto").onclick = resetRange;

watch(() => {
  if (state.card && (state.shown !== painted || !painted)) repaint();
});
