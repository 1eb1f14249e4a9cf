// Every text here is a stranger's, and reaches the page only as a text node. Rows are made on demand, so that the
// size of a dump costs nothing until someone unfolds it.
"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const CONTEXT = 3, AT_ONCE = 200, LONGEST_COLOURED = 2000;
const TOKEN = /("[^"]*")|([%@!#$][\w.]+)|(\b\d[\w.]*)/g;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function coloured(text) {
  const parts = [];
  let done = 0;
  for (const token of text.length > LONGEST_COLOURED ? [] : text.matchAll(TOKEN)) {
    const kind = token[1] ? "string" : token[2] ? "name" : "literal";
    parts.push(text.slice(done, token.index), element("span", kind, token[0]));
    done = token.index + token[0].length;
  }
  return [...parts, text.slice(done)];
}

// Marks the words between those that the line shares with the other at its start and at its end.
function marked(line, other) {
  const [ours, theirs] = [line, other].map(text => text.match(/[%@!#$]?[\w.]+|[^]/g) ?? []);
  const shorter = Math.min(ours.length, theirs.length);
  let start = 0, end = 0;
  while (start < shorter && ours[start] === theirs[start]) start++;
  while (start + end < shorter && ours.at(-1 - end) === theirs.at(-1 - end)) end++;
  const part = (from, to) => coloured(ours.slice(from, to).join(""));
  return [...part(0, start), element("mark", "", ...part(start, ours.length - end)), ...part(ours.length - end)];
}

// Each row as [old line, new line, is changed], with -1 for a side that has no line there.
function aligned(diff, oldCount, newCount) {
  const rows = [];
  let a = 0, b = 0;
  for (const [oldStart, oldEnd, , newEnd] of [...diff.spans, [oldCount, oldCount, newCount, newCount]]) {
    const [lastA, lastB] = [Math.min(oldEnd, oldCount), Math.min(newEnd, newCount)];
    while (a < Math.min(oldStart, oldCount) && b < newCount) rows.push([a++, b++, false]);
    while (a < lastA || b < lastB) rows.push([a < lastA ? a++ : -1, b < lastB ? b++ : -1, true]);
  }
  return rows;
}

function diffTable(diff) {
  const [olds, news] = [diff.old, diff.new].map(position => (data.texts[position] ?? "").split("\n"));
  const rows = aligned(diff, olds.length, news.length);
  const isNearChange = at => rows.slice(Math.max(at - CONTEXT, 0), at + CONTEXT + 1).some(row => row[2]);

  function side(at, line, other, change, sign) {
    if (at < 0) return [element("td", "gap"), element("td", "gap")];
    const content = change && other !== undefined ? marked(line, other) : coloured(line);
    return [element("td", `number ${change}`, `${at + 1}${change ? sign : " "}`), element("td", change, ...content)];
  }

  function line([a, b, isChanged]) {
    const left = side(a, olds[a], news[b], isChanged ? "old" : "", "-");
    return element("tr", "", ...left, ...side(b, news[b], olds[a], isChanged ? "new" : "", "+"));
  }

  function button(label, unfolded) {
    const control = element("button", "", label), cell = element("td", "fold", control), row = element("tr", "", cell);
    cell.colSpan = 4;
    control.addEventListener("click", () => {
      const made = unfolded();
      row.replaceWith(...made);
      // The keyboard's place would be lost with the button.
      const next = made.map(one => one.querySelector("button")).find(Boolean) ?? made[0];
      if (next === made[0]) next.tabIndex = -1;
      next.focus({ preventScroll: true });
    });
    return row;
  }

  // A long fold opens from both of its ends, where the changes are.
  function fold(start, end) {
    const lines = (from, to) => rows.slice(from, to).map(line), half = AT_ONCE / 2;
    return button(`${end - start} unchanged line${end - start === 1 ? "" : "s"}`, () =>
      end - start <= AT_ONCE
        ? lines(start, end)
        : [...lines(start, start + half), fold(start + half, end - half), ...lines(end - half, end)]);
  }

  function from(start) {
    const made = [], isShown = at => !diff.spans.length || isNearChange(at);
    let at = start;
    while (at < rows.length && made.length < AT_ONCE) {
      const first = at;
      while (at < rows.length && !isShown(at)) at++;
      made.push(at > first ? fold(first, at) : line(rows[at++]));
    }
    return at < rows.length ? [...made, button(`${rows.length - at} more lines`, () => from(at))] : made;
  }

  const columns = element("colgroup", "", ...Array.from({ length: 4 }, () => element("col")));
  return element("table", "diff", columns, element("tbody", "", ...from(0)));
}

function whenFirstOpened(details, fill) {
  details.addEventListener("toggle", fill, { once: true });
}

function passEntry(pass, index) {
  const title = `${index + 1}. ${pass.name}`;
  if (pass.is_finished && !pass.is_changed) return element("div", "idle", `${title}: no change`);
  const lines = (pass.diff?.spans ?? []).reduce((sum, [a, b, c, d]) => sum + Math.max(b - a, d - c), 0);
  const effect = !pass.is_finished ? "did not finish; this was its input"
    : !pass.diff ? "changed the IR" : `${lines} line${lines === 1 ? "" : "s"} changed`;
  const name = element("span", pass.is_finished ? "" : "culprit", title);
  const details = element("details", "", element("summary", "", name, " ", element("span", "quiet", effect)));
  whenFirstOpened(details, () => details.append(pass.diff ? diffTable(pass.diff) : "Its IR did not fit on the page."));
  return details;
}

function listPasses() {
  const [list, search, unchanged, count] =
    ["list", "search", "unchanged", "count"].map(name => document.getElementById(`pass-${name}`));
  const entries = data.passes.map(passEntry);
  function filter() {
    const wanted = search.value.trim().toLowerCase();
    data.passes.forEach((pass, index) => {
      const matters = unchanged.checked || pass.is_changed || !pass.is_finished;
      entries[index].hidden = !(matters && pass.name.toLowerCase().includes(wanted));
    });
    count.textContent = `${entries.filter(entry => !entry.hidden).length} of ${entries.length} shown`;
  }
  filter();
  list.append(...entries);
  for (const control of [search, unchanged]) control.addEventListener("input", filter);
  document.addEventListener("keydown", event => {
    if (event.key === "/" && event.target !== search) {
      event.preventDefault();
      search.focus();
    }
  });
}

for (const place of document.querySelectorAll("[data-diff]")) place.append(diffTable(data.diffs[place.dataset.diff]));
for (const output of document.querySelectorAll("[data-text]")) {
  whenFirstOpened(output.closest("details"), () => output.append(data.texts[output.dataset.text] ?? ""));
}
if (data.passes.length) listPasses();
