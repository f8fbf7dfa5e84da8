// A line that fades by itself.

import { $ } from "./dom.js";

const NOTICE_TIME = 3500; // ms

let fading;

export function notify(text) {
  Object.assign($("notice"), { textContent: text, hidden: false });
  clearTimeout(fading);
  fading = setTimeout(() => ($("notice").hidden = true), NOTICE_TIME);
}
