// The views by name, and the list in which one is corrected.

import { $ } from "./dom.js";
import { state } from "./state.js";

export const VIEW_NAMES = {
  frontal: "Frontal",
  right45: "Right 45°",
  right90: "Right 90°",
  left45: "Left 45°",
  left90: "Left 90°",
};

/** The view that is so many places on from the image's own. */
export function turnedView(by) {
  const views = Object.keys(VIEW_NAMES);
  return views.at((views.indexOf(state.card.view) + by) % views.length);
}

for (const [view, name] of Object.entries(VIEW_NAMES)) $("view").add(new Option(name, view));

/** What a tile says of an image, or of a sequence of so many frames. */
export const caption = (view, frames = 1) =>
  VIEW_NAMES[view] + (frames > 1 ? `, ${frames} frames` : "");
