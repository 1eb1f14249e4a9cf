// Fills the places that the templates leave for the script.
const sidesOf = place => [place.dataset.old, place.dataset.new];

for (const place of document.querySelectorAll("[data-diff]")) {
  const diff = place.dataset.diff === "parting" ? data.parting.diff : data.diffs[place.dataset.diff];
  place.replaceChildren(...diffView(place.id, diff, sidesOf(place)), ...wholeSides(place.id, diff, sidesOf(place)));
}
for (const place of document.querySelectorAll("[data-edit]")) {
  const diff = data.edits[place.dataset.trial][place.dataset.edit];
  drawWhenSeen(place, () => place.append(...diffView(place.id, diff, sidesOf(place))));
}
for (const output of document.querySelectorAll("[data-text]")) fillWith(output, Number(output.dataset.text));
for (const tools of document.querySelectorAll("[data-copy]")) {
  tools.firstElementChild.after(copyButton(tools.dataset.copy, () => tools.nextElementSibling.textContent));
}
if (data.passes.length) listPasses();
for (const place of document.querySelectorAll("[data-expand]")) {
  const section = place.closest("section");
  place.append(expandAll(section, () => [...section.querySelectorAll(".entry:not([hidden])")]));
}
restore();
followAddresses();
reveal();
