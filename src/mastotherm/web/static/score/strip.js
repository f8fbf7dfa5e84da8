// All of her images in a row.

import { thumbnail } from "../circles.js";
import { $, html } from "../dom.js";
import { state, watch } from "../state.js";
import { caption } from "../views.js";
import { outcome } from "./patient.js";
import { open, pixels } from "./session.js";

/** By all that a tile shows, so that only the ones that change are made again. */
let tiles = new Map();
let current = null;

function tile(card) {
  const figure = thumbnail(card, null);
  pixels(card, true).then((small) => figure.replaceWith(thumbnail(card, small, "inferno")));
  const [kind, words] = card.refusal
    ? ["failed", `Not ${outcome()}`]
    : [card.warnings.length ? "unsaved" : "", caption(card.view, card.frames)];
  const node = html(
    "button",
    { class: `tile ${kind}`, title: card.name, "aria-label": `${card.name}: ${words}` },
    figure,
    html("span", {}, words),
  );
  node.onclick = () => open(card.number);
  return node;
}

/** With several visits, each has its name before its first tile. */
function withVisits(nodes) {
  const visits = state.summary.cards.map((card) => card.visit);
  if (new Set(visits).size < 2) return nodes;
  const heading = (visit) => html("small", { class: "visit" }, `Visit ${visit}`);
  return visits.flatMap((visit, n) =>
    visit === visits[n - 1] ? nodes[n] : [heading(visit), nodes[n]],
  );
}

watch(() => {
  const looks = state.summary.cards.map((card) => [card, state.key + JSON.stringify(card)]);
  if (looks.length !== tiles.size || looks.some(([, look]) => !tiles.has(look))) {
    tiles = new Map(looks.map(([card, look]) => [look, tiles.get(look) ?? tile(card)]));
    $("strip").replaceChildren(...withVisits([...tiles.values()]));
  }
  const node = [...tiles.values()][state.summary.cards.indexOf(state.card)];
  if (node === current) return;
  current?.removeAttribute("aria-current");
  (current = node)?.setAttribute("aria-current", true);
  node?.scrollIntoView({ block: "nearest", inline: "nearest" });
});
