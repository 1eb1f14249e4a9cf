// Copying and downloading. The server sends the page sandboxed, where navigator.clipboard is refused.
let copying = null;

document.addEventListener("copy", event => {
  const text = copying ?? selectedLines();
  if (text === null) return;
  event.clipboardData.setData("text/plain", text);
  event.preventDefault();
});

function copyButton(name, textOf) {
  const control = button("Copy", () => {
    copying = textOf();
    control.textContent = document.execCommand("copy") ? "Copied" : "Refused: select it instead";
    copying = null;
    setTimeout(() => { control.textContent = "Copy"; }, 2000);
  });
  control.ariaLabel = `Copy ${name}`;
  return control;
}

function downloadButton(file, text) {
  const control = button("Download", () => {
    const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
    Object.assign(element("a"), { href, download: file }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  });
  control.ariaLabel = `Download ${file}`;
  return control;
}

// A whole text as one node in a closed fold, which the browser's own search opens. A text that is in the document
// already waits until its fold is opened, so that the document is never larger than the data.
const inDocument = new Set();

function fillWith(pre, position) {
  const fold = pre.closest("details"), fill = () => { pre.textContent = textAt(position); };
  if (inDocument.has(position)) fold.addEventListener("toggle", fill, { once: true });
  else fill();
  inDocument.add(position);
}

function wholeText(label, file, position) {
  const pre = element("pre"), tools = element("p", "tools");
  const fold = element("details", "whole", element("summary", "", label), tools, pre);
  const addTools = () => tools.append(copyButton(file, () => textAt(position)), downloadButton(file, textAt(position)));
  pre.tabIndex = 0;
  fold.addEventListener("toggle", addTools, { once: true });
  fillWith(pre, position);
  return fold;
}

// A selection in a diff stays on the side where it began, and is copied as that side's own lines.
document.addEventListener("pointerdown", event => {
  const line = event.target.closest?.(".line");
  if (!line || event.shiftKey || event.button) return;
  const diff = line.closest(".diff"), sides = line.dataset.sides;
  diff.dataset.selecting = sides === "LR" ? "R" : sides;
});

function selectedLines() {
  const selection = getSelection();
  if (!selection.rangeCount || selection.isCollapsed) return null;
  const range = selection.getRangeAt(0), around = range.commonAncestorContainer;
  const diff = (around.closest ? around : around.parentElement)?.closest(".diff");
  if (!diff) return null;
  const lines = [...diff.querySelectorAll(`.line[data-sides*=${diff.dataset.selecting ?? "R"}]`)];
  return lines.filter(line => range.intersectsNode(line) && !line.closest("details:not([open])")).map(line => {
    const part = new Range();
    part.selectNodeContents(line);
    if (line.contains(range.startContainer)) part.setStart(range.startContainer, range.startOffset);
    if (line.contains(range.endContainer)) part.setEnd(range.endContainer, range.endOffset);
    return part.toString();
  }).join("\n");
}
