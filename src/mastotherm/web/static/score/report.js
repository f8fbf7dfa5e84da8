// The report: shown, printed and downloaded.

import { $, count, html } from "../dom.js";
import { hasDraft } from "../drafts.js";
import { state, update, watch } from "../state.js";
import { hasDoubts, outcome } from "./patient.js";
import { vouch, withReport } from "./session.js";

const MAX_NAMES = 6;
const DOUBTS = {
  names: ["Their names suggest several patients: ", "."],
  dates: ["They were taken on different days: ", ". If all are hers, each day is a visit."],
  bodies: ["The pattern of vessels on the breasts differs between ", "."],
};

const frame = $("report");
let shown = { key: null, report: "" };

/** An update keeps the reader's place. */
function show(key, report) {
  const top = key === shown.key ? frame.contentWindow.scrollY : 0;
  const loaded = new Promise((resolve) => (frame.onload = resolve));
  loaded.then(() => frame.contentWindow.scrollTo({ top }));
  frame.srcdoc = report;
  shown = { key, report, loaded };
}

/** The frame would take a link within the report for a link to this page. */
function followLink(event) {
  const link = event.target.closest("a[href^='#']");
  if (!link) return;
  event.preventDefault();
  frame.contentDocument.getElementById(link.hash.slice(1))?.scrollIntoView();
}

function download() {
  const href = URL.createObjectURL(new Blob([state.report], { type: "text/html" }));
  html("a", { href, download: `report-${state.summary.patient}.html` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  update({ downloaded: true, adjusted: false });
}

function reason([about, rivals]) {
  const [before, after] = DOUBTS[about];
  const more = rivals.length > MAX_NAMES ? ` and ${rivals.length - MAX_NAMES} more` : "";
  const names = html("b", {}, rivals.slice(0, MAX_NAMES).join(", ") + more);
  return html("p", { "data-about": about }, before, names, after);
}

watch(() => {
  const { key, report, summary } = state;
  const { cards, doubts } = summary;
  if (key !== shown.key || (report && report !== shown.report)) show(key, report ?? "");
  $("result").ariaBusy = !report || hasDraft();
  frame.hidden = $("print").disabled = $("download").disabled = hasDoubts();
  $("doubts").hidden = !hasDoubts();
  $("reasons").replaceChildren(...Object.entries(doubts).map(reason));
  const used = hasDoubts() ? 0 : cards.filter((card) => !card.refusal).length;
  $("tally").textContent = `${used} of ${count(cards.length, "image")} ${outcome()}`;
});

frame.addEventListener("load", () => frame.contentDocument?.addEventListener("click", followLink));

// The ID's field keeps the focus, or a question about the ID would swallow the click.
$("print").onmousedown = $("download").onmousedown = (event) => event.preventDefault();
$("print").onclick = () => withReport(() => shown.loaded.then(() => frame.contentWindow.print()));
$("download").onclick = () => withReport(download);
$("vouch").onclick = vouch;
