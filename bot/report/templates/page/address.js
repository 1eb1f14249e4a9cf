// Addresses: #pass-3, #trial-2 and #diff-1, and with -L7 or -R7 a line of that diff's old or new side. What is open
// and the filter are kept in the history, since a sandboxed page has no storage. There they outlast Back, but only
// the address outlasts a reload.
function remember(address) {
  const open = [...document.querySelectorAll(".entry[open]")].map(entry => entry.id);
  const [search, chosen, unchanged] = passControls;
  const filter = search && [search.value, chosen.value, unchanged.checked];
  try {
    history.replaceState({ open, filter }, "", address);
  } catch {
    // Some browsers limit how often this is done.
  }
}

function restore() {
  const { open = [], filter } = history.state ?? {}, [search, chosen, unchanged] = passControls;
  if (search && filter) [search.value, chosen.value, unchanged.checked] = filter;
  for (const id of open) document.getElementById(id)?.setAttribute("open", "");
  if (search) filterPasses();
}

function mark(target) {
  for (const old of document.querySelectorAll(".addressed")) old.classList.remove("addressed");
  target?.classList.add("addressed");
}

function setAddress(id) {
  mark(id ? document.getElementById(id) : null);
  remember(id ? `#${id}` : location.href.split("#")[0]);
}

function openAround(target) {
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
}

function reveal() {
  const [, id, side, number] = location.hash.match(/^#(.*?)(?:-([LR])(\d+))?$/) ?? [];
  const place = id && document.getElementById(id);
  if (!place) return mark(null);
  if (place.hidden && passEntries.includes(place)) {
    place.hidden = false;
    countPasses();
  }
  openAround(place.querySelector(":scope > details:only-child") ?? place);
  for (const part of [place, place.querySelector(":scope > .body")]) drawNow(part);
  const line = side && lineFinders.get(id)?.(side, Number(number));
  mark(line || place);
  if (line) {
    openAround(line);
    const { top, bottom } = line.getBoundingClientRect();
    line.scrollIntoView({ block: top >= 0 && bottom <= innerHeight ? "nearest" : "center" });
  } else {
    place.scrollIntoView();
    place.querySelector(":scope > summary")?.focus({ preventScroll: true });
  }
  remember();
}

function followAddresses() {
  addEventListener("hashchange", reveal);
  document.addEventListener("click", event => {
    const anchor = event.target.closest("a"), entry = event.target.closest(".entry > summary")?.parentElement;
    if (anchor) {
      if (!anchor.getAttribute("href").startsWith("#") || event.ctrlKey || event.metaKey || event.shiftKey) return;
      // At once, and also where the address stays the same and no event would follow.
      event.preventDefault();
      location.hash = anchor.hash;
      reveal();
    } else if (entry) {
      event.preventDefault();
      entry.open = !entry.open;
      if (entry.open) setAddress(entry.id);
      else if (`${location.hash}-`.startsWith(`#${entry.id}-`)) setAddress("");
      else remember();
    } else if (event.target.closest("button")) {
      remember();
    }
  });
}
