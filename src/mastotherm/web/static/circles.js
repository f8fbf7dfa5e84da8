// Circles as SVG, for the large picture and for the contact sheet.

import { svg } from "./dom.js";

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
