// Files that are dropped or chosen, alone or in folders.

import { $ } from "../dom.js";
import { state } from "../state.js";
import { take } from "./session.js";

const isVisible = ({ name }) => !/(^|\/)(\.|__MACOSX)/.test(name);
const hasFiles = (event) => event.dataTransfer.types.includes("Files");

async function* walk(entry) {
  const name = entry.fullPath.slice(1);
  if (!isVisible({ name })) return;
  if (entry.isFile) return yield { name, file: await new Promise(entry.file.bind(entry)) };
  const reader = entry.createReader();
  for (let batch; (batch = await new Promise(reader.readEntries.bind(reader))).length; ) {
    for (const child of batch) yield* walk(child);
  }
}

/** It stops past the limit, since a whole disk may have been dropped. */
async function listDropped({ items }) {
  // The items are gone after the first await. A file that is not on a disk has no entry.
  const dropped = [...items].map((item) => item.webkitGetAsEntry() ?? item.getAsFile());
  const files = [];
  for (const each of dropped.filter(Boolean)) {
    for await (const found of each instanceof File ? [named(each)] : walk(each)) {
      if (files.push(found) > state.facts.mostFiles) return files;
    }
  }
  return files;
}

const named = (file) => ({ name: file.webkitRelativePath || file.name, file });

/** With a patient on the page, the user says whether the files are hers or the next one's. */
function showTargets(over) {
  $("dropping").hidden = !over || !state.card;
  for (const target of document.querySelectorAll(".target")) {
    target.classList.toggle("over", target.contains(over));
  }
}

document.ondragover = (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  showTargets(event.target);
};
document.ondragleave = ({ relatedTarget }) => showTargets(relatedTarget);
$("dropping").onpointermove = () => showTargets(null); // a drag may end without an event
document.ondrop = (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  take(listDropped(event.dataTransfer), { adding: $("drop-more").contains(event.target) });
  showTargets(null);
};

// Over the report, a drag is the frame's, which would open the file.
$("report").addEventListener("load", ({ target }) => {
  const cover = (event) => hasFiles(event) && showTargets($("dropping"));
  target.contentDocument?.addEventListener("dragenter", cover);
});

$("choose").onclick = $("add").onclick = () => $("files").click();
$("choose-folder").onclick = () => $("folder").click();
$("files").onchange = $("folder").onchange = ({ target }) => {
  take([...target.files].map(named).filter(isVisible), { adding: true });
  target.value = "";
};
