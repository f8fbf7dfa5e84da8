// The report: shown, printed and downloaded.

import { $, count, html } from "../dom.js";
import { hasDraft } from "../drafts.js";
import { state, watch } from "../state.js";
import { vouch } from "./session.js";

const MAX_NAMES = 6;

const frame = $("report");
let shown = { key: null, report: "" };

/** An update keeps the reader's place. */
function show(key, report) {
  const top = key === shown.key ? frame.contentWindow.scrollY : 0;
  frame.onload = () => frame.contentWindow.scrollTo({ top });
  frame.srcdoc = report;
  shown = { key, report };
}

function download() {
  const href = URL.createObjectURL(new Blob([state.report], { type: "text/html" }));
  html("a", { href, download: `report-${state.summary.patient}.html` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

watch(() => {
  const { key, report, summary } = state;
  const { cards, rivals } = summary;
  if (key !== shown.key || (report && report !== shown.report)) show(key, report ?? "");
  const isOutdated = !report || hasDraft();
  $("result").ariaBusy = $("print").disabled = $("download").disabled = isOutdated;
  frame.hidden = rivals.length > 0;
  $("rivals").hidden = !frame.hidden;
  const more = rivals.length > MAX_NAMES ? ` and ${rivals.length - MAX_NAMES} more` : "";
  $("rival-names").textContent = rivals.slice(0, MAX_NAMES).join(", ") + more;
  const scored = rivals.length ? 0 : cards.filter((card) => !card.refusal).length;
  $("tally").textContent = `${scored} of ${count(cards.length, "image")} scored`;
});

$("print").onclick = () => frame.contentWindow.print();
$("download").onclick = download;
$("vouch").onclick = vouch;
