// Circles as SVG, for the large picture and for small ones.

import { html, svg } from "./dom.js";
import { autoRange, paint } from "./paint.js";

/** `place` takes a circle from the image's pixels to the SVG's units, which `letter` is in too. */
export function drawMarks(marks, { place, letter, selected }) {
  const visible = Object.entries(marks).filter(([, mark]) => mark.circle);
  return visible.map(([side, mark]) => {
    const { x, y, radius } = place(mark.circle);
    const kind = mark.unsaved ? "unsaved" : mark.drawn ? "drawn" : "proposed";
    const ring = { cx: x, cy: y, r: radius };
    const handles = [[1, 0], [0, 1], [-1, 0], [0, -1]].map(([across, down]) =>
      svg("circle", { class: "handle", cx: x + across * radius, cy: y + down * radius, r: 4.5 }),
    );
    return svg(
      "g",
      { class: `mark ${kind}`, "data-side": side },
      svg("circle", { class: "halo", ...ring }),
      svg("circle", { class: "ring", ...ring }),
      svg("text", { x, y: y - radius - letter * 0.6, "font-size": letter }, side[0].toUpperCase()),
      ...(side === selected ? handles : []),
    );
  });
}

/** An image with its circles. Without `pixels` it is black. */
export function thumbnail(card, pixels, palette) {
  const canvas = html("canvas", {});
  if (pixels) paint(canvas, pixels, palette, autoRange(pixels));
  const looks = { place: (circle) => circle, letter: card.columns / 16 };
  const viewBox = `-0.5 -0.5 ${card.columns} ${card.rows}`;
  return html("figure", {}, canvas, svg("svg", { viewBox }, ...drawMarks(card.marks, looks)));
}
