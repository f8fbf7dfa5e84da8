// The keyboard, and the keys that work on the stage of either page.

import * as display from "./display.js";
import { nudge, select } from "./drafts.js";
import { cancelDrag, isDragging } from "./stage.js";
import { state } from "./state.js";
import * as viewport from "./viewport.js";

const ZOOM_STEP = Math.SQRT2;

/** These act again and again while they are held. Nothing that accepts or removes an image does. */
const HELD = /Arrow|^[-+=,.]$/;

export const ON_THE_STAGE = {
  "Shift+ArrowRight": () => nudge({ x: 1 }),
  "Shift+ArrowLeft": () => nudge({ x: -1 }),
  "Shift+ArrowDown": () => nudge({ y: 1 }),
  "Shift+ArrowUp": () => nudge({ y: -1 }),
  ArrowUp: () => nudge({ radius: 1 }),
  ArrowDown: () => nudge({ radius: -1 }),
  l: () => select("left"),
  r: () => select("right"),
  "+": () => viewport.zoomBy(ZOOM_STEP),
  "=": () => viewport.zoomBy(ZOOM_STEP),
  "-": () => viewport.zoomBy(1 / ZOOM_STEP),
  0: viewport.fit,
  p: display.nextPalette,
  a: display.resetRange,
};

/** Shift is left out for digits and signs, since some keyboards need it to type them. */
function nameOf({ key, ctrlKey, metaKey, shiftKey }) {
  const shift = shiftKey && /^[a-z]/i.test(key) ? "Shift+" : "";
  return (ctrlKey || metaKey ? "Ctrl+" : "") + shift + (key.length > 1 ? key : key.toLowerCase());
}

/** `actionOf` takes a key's name, such as "Shift+v". */
export function onKey(actionOf) {
  document.onkeydown = (event) => {
    const { target, key } = event;
    if (!state.card || event.altKey || document.querySelector("dialog[open]")) return;
    if (isDragging()) return void (key === "Escape" && cancelDrag());
    if (target.matches("input, select")) {
      if (key === "Escape" || (key === "Enter" && target.matches("input"))) target.blur();
      return;
    }
    if (["Enter", " "].includes(key) && target.matches("button:not(.tile)")) return; // after Tab
    const name = nameOf(event);
    const action = actionOf(name);
    if (!action) return;
    event.preventDefault();
    if (!event.repeat || HELD.test(name)) action();
  };
}

// A control that the mouse has used hands the keys back.
document.onclick = ({ target, detail }) => detail && target.closest("button:not(.tile)")?.blur();
document.onchange = ({ target }) => target.matches("select, [type=checkbox]") && target.blur();
