// The contact sheet: many proposals at a glance, accepted together.

import * as actions from "./actions.js";
import * as api from "./api.js";
import { thumbnail } from "./circles.js";
import { palette } from "./display.js";
import { $, count, html } from "./dom.js";
import { VIEW_NAMES } from "./views.js";
import * as work from "./work.js";

export const COLUMNS = 6;
const ROWS = 4;

/** Images that were left unticked. They wait in the queue, and stay off later sheets. */
const passed = new Set();
let tiles = [];

export const isOpen = () => !$("sheet").hidden;
const ticked = () => tiles.filter(({ node }) => node.ariaChecked === "true");
const focused = () => tiles.findIndex(({ node }) => node === document.activeElement);

export const toggle = () =>
  work.run(async () => {
    await work.saveDraft();
    passed.clear();
    if (!isOpen()) await fill();
    setOpen(!isOpen());
  });

function setOpen(open) {
  [$("sheet").hidden, $("single").hidden] = [!open, open];
  $("show-sheet").ariaPressed = open;
  if (open) tiles[0]?.node.focus();
}

/** The most confident first: those are the ones to accept in bulk. */
async function fill() {
  const waiting = work.openAfter(null).filter((number) => !passed.has(number));
  const size = COLUMNS * ROWS;
  const [page, next] = [waiting.reverse().slice(0, size), waiting.slice(size, 2 * size)];
  tiles = await Promise.all(page.map(async (number) => tile(...(await load(number)))));
  $("tiles").replaceChildren(...tiles.map(({ node }) => node));
  $("sheet-empty").hidden = tiles.length > 0;
  tiles[0]?.node.focus();
  recount();
  next.reduce((before, n) => before.then(() => load(n)), Promise.resolve()).catch(() => {});
}

const load = (number) =>
  Promise.all([api.card(number), api.pixels(number, "original", true).catch(() => null)]);

function tile(card, pixels) {
  const circles = actions.proposals(card);
  const isWhole = !!pixels && card.status === "open" && Object.values(circles).every(Boolean);
  const isSure = isWhole && !card.warnings.length;
  const node = html(
    "button",
    { class: "tile", role: "checkbox", "aria-checked": isSure, "data-number": card.number },
    thumbnail(card, pixels, palette()),
    html("span", {}, VIEW_NAMES[card.view], html("small", {}, `${card.number}`)),
  );
  node.onclick = () => {
    node.ariaChecked = isWhole && node.ariaChecked !== "true";
    recount();
  };
  node.ondblclick = () => openAlone(card.number);
  return { card, circles, node };
}

function recount() {
  const { length } = ticked();
  $("accept-count").textContent = length ? `Accept ${count(length, "image")}` : "Next sheet";
}

export function accept() {
  const [seen, chosen] = [tiles, ticked()];
  work.run(async () => {
    if (seen !== tiles) return; // pressed twice, before the next sheet was on the screen
    try {
      if (chosen.length) {
        await work.save(chosen.map(({ card, circles }) => work.changeOf(card, { circles })));
      }
    } catch (error) {
      if (error.stale) work.run(fill);
      throw error;
    }
    for (const each of seen) if (!chosen.includes(each)) passed.add(each.card.number);
    await fill();
  });
}

export const refill = () => work.run(() => isOpen() && fill());

export function moveFocus(by) {
  (tiles[focused() + by] ?? tiles[Math.max(focused(), 0)])?.node.focus();
}

export function openAlone(number = tiles[focused()]?.card.number) {
  if (number) actions.open(number).then(() => setOpen(false));
}

$("show-sheet").onclick = toggle;
$("accept-sheet").onclick = accept;
