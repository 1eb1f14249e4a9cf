"use strict";
const form = document.querySelector("form"), table = document.querySelector("table");

function isWanted(row) {
  const text = row.textContent.toLowerCase(), {words, verdict, state} = form.elements;
  return words.value.toLowerCase().split(/\s+/).every(word => text.includes(word))
    && [row.dataset.verdict, ""].includes(verdict.value) && [row.dataset.state, ""].includes(state.value);
}

function highest(group, key) {
  return Math.max(...Array.from(group.rows, row => Number(row.dataset[key])));
}

function update() {
  const groups = Array.from(table.tBodies), rows = groups.flatMap(group => Array.from(group.rows));
  const by = key => (one, other) => highest(other, key) - highest(one, key);
  for (const row of rows) row.hidden = !isWanted(row);
  for (const group of groups) group.hidden = Array.from(group.rows).every(row => row.hidden);
  table.append(...groups.sort(by("number")).sort(by(form.elements.order.value)));
  form.elements.count.value = `${rows.filter(row => !row.hidden).length} of ${rows.length} shown`;
}

form.addEventListener("input", update);
form.addEventListener("submit", event => event.preventDefault());
addEventListener("pageshow", update);
