// The contact sheet: many proposals at a glance, accepted together.

import * as actions from "./actions.js";
import { thumbnail } from "./circles.js";
import { palette } from "./display.js";
import { $, count, html } from "./dom.js";
import { changeOf, proposals } from "./marking.js";
import { notify } from "./notice.js";
import { state, update, watch } from "./state.js";
import { caption } from "./views.js";
import * as work from "./work.js";

const isWhole = ({ card, pixels }) =>
  !!pixels && card.status === "open" && Object.values(proposals(card)).every(Boolean);
const circlesOf = ({ card }) => JSON.stringify(proposals(card));

/** A tick overrules the locator's doubts only for the circles that it was given to. */
function isTicked(tile) {
  const choice = state.ticks[tile.card.number];
  if (choice === false || !isWhole(tile)) return false;
  return choice === circlesOf(tile) || !tile.card.warnings.length;
}

function tick(tile) {
  update({ ticks: { ...state.ticks, [tile.card.number]: !isTicked(tile) && circlesOf(tile) } });
}

export const toggle = () =>
  work.run(async () => {
    await work.saveDraft();
    if (state.sheet) update({ sheet: null });
    else await work.fillSheet();
  });

/** Only the sheet that was on the screen at the press, and none that came after it. */
export function accept() {
  const { sheet, unseen } = state;
  if (unseen) return notify("This sheet is new. Look at it before you accept it.");
  work.run(async () => {
    if (sheet !== state.sheet) return;
    const chosen = sheet.tiles.filter(isTicked).map(({ card }) => card);
    const others = sheet.tiles.filter((tile) => !isTicked(tile)).map(({ card }) => card.number);
    const changes = chosen.map((card) => changeOf(card, { circles: proposals(card) }));
    if (changes.length) await work.save(changes);
    await work.fillSheet([...sheet.passed, ...others]);
  });
}

const nodes = () => [...$("tiles").children];
const focused = () => nodes().indexOf(document.activeElement);

export function moveFocus(by) {
  (nodes()[focused() + by] ?? nodes()[Math.max(focused(), 0)])?.focus();
}

export function openAlone() {
  const tile = state.sheet.tiles[focused()];
  if (tile) actions.open(tile.card.number);
}

function draw(tile) {
  const { card, pixels } = tile;
  const node = html(
    "button",
    { class: "tile", role: "checkbox", "data-number": card.number },
    thumbnail(card, pixels, palette()),
    html("span", {}, caption(card.view, card.sequence?.seconds.length), html("small", {}, `${card.number}`)),
  );
  node.onclick = () => tick(tile);
  node.ondblclick = () => actions.open(card.number);
  return node;
}

let drawn = null;

watch(() => {
  const { sheet, unseen } = state;
  [$("sheet").hidden, $("single").hidden, $("show-sheet").ariaPressed] = [!sheet, !!sheet, !!sheet];
  if (!sheet) return;
  if (sheet !== drawn) {
    drawn = sheet;
    $("tiles").replaceChildren(...sheet.tiles.map(draw));
    nodes()[0]?.focus();
  }
  const ticked = sheet.tiles.map(isTicked);
  nodes().forEach((node, index) => (node.ariaChecked = ticked[index]));
  const { length } = ticked.filter(Boolean);
  $("accept-count").textContent = length ? `Accept ${count(length, "image")}` : "Next sheet";
  $("accept-sheet").disabled = unseen;
  $("sheet-empty").hidden = sheet.tiles.length > 0;
});

$("show-sheet").onclick = () => state.card && toggle();
$("accept-sheet").onclick = accept;
