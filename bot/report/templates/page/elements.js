// The files of this folder run as one script, this one first. Every text is a stranger's, and reaches the page only
// as a text node.
"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const textAt = position => data.texts[position] ?? "";
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function button(label, onClick) {
  const made = element("button", "", label);
  made.addEventListener("click", () => onClick(made));
  return made;
}

function link(address, ...children) {
  return Object.assign(element("a", "", ...children), { href: `#${address}` });
}

// Rows are made only as they come into view, so that the size of a dump costs nothing.
const undrawn = new Map();
const watcher = new IntersectionObserver(
  seen => seen.forEach(one => one.isIntersecting && drawNow(one.target)), { rootMargin: "300px" });

function drawWhenSeen(place, draw) {
  place.classList.add("undrawn");
  undrawn.set(place, draw);
  watcher.observe(place);
  return place;
}

function drawNow(place) {
  const draw = undrawn.get(place);
  if (!undrawn.delete(place)) return;
  watcher.unobserve(place);
  place.classList.remove("undrawn");
  draw(place);
}

// One button that opens all of them, or closes them if they are all open.
function expandAll(container, foldsOf) {
  const isAllOpen = () => foldsOf().length > 0 && foldsOf().every(fold => fold.open);
  const control = button("Expand all", () => {
    const open = !isAllOpen();
    for (const fold of foldsOf()) fold.open = open;
    relabel();
  });
  let due;
  function relabel() {
    control.textContent = isAllOpen() ? "Collapse all" : "Expand all";
  }
  for (const type of ["toggle", "input"]) {
    container.addEventListener(type, () => { clearTimeout(due); due = setTimeout(relabel); }, true);
  }
  return control;
}
