// Draws a diff: side by side, or unified on a narrow screen. L and R name its old and its new side.
const AT_ONCE = 200, LINE_HEIGHT = 19, LONGEST_COLOURED = 2000, DEEPEST_HANG = 14;
const TOKEN = /("[^"]*")|([%@!#$][\w.]+)|(\b\d[\w.]*)/g;
const narrow = matchMedia("(max-width: 700px)");
// By its address, a function that draws a diff's line and returns it.
const lineFinders = new Map();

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

// Each row as its line on either side, with -1 for a side that has none there.
function aligned(diff, oldCount, newCount) {
  const rows = [];
  let a = 0, b = 0;
  for (const [oldStart, oldEnd, , newEnd] of [...diff.spans, [oldCount, oldCount, newCount, newCount]]) {
    const [lastA, lastB] = [Math.min(oldEnd, oldCount), Math.min(newEnd, newCount)];
    while (a < Math.min(oldStart, oldCount) && b < newCount) rows.push({ L: a++, R: b++, isChanged: false });
    while (a < lastA || b < lastB) rows.push({ L: a < lastA ? a++ : -1, R: b < lastB ? b++ : -1, isChanged: true });
  }
  return rows;
}

// `labels` name the two sides. A text against itself is drawn once, under the second.
function diffView(address, diff, labels) {
  const lines = { L: textAt(diff.old).split("\n"), R: textAt(diff.new).split("\n") };
  if (lines.L.at(-1) === "" && lines.R.at(-1) === "") for (const side of "LR") lines[side].pop();
  const rows = aligned(diff, lines.L.length, lines.R.length), isOneText = diff.old === diff.new;
  const view = element("div", "diff");
  let isUnified, context;
  // What is not drawn yet, each with the rows that it stands for.
  let waiting = [];

  function cells(row, side) {
    if (row[side] < 0) return [element("span", "gap")];
    const text = lines[side][row[side]], facing = side === "L" ? "R" : "L", other = lines[facing][row[facing]];
    const [change, sign] = !row.isChanged ? ["", " "] : side === "L" ? ["old", "-"] : ["new", "+"];
    const line = element("div", `line ${change}`, ...(change && other !== undefined ? marked(text, other) : coloured(text)));
    line.dataset.sides = isUnified && !change ? "LR" : side;
    for (const one of line.dataset.sides) line.dataset[one.toLowerCase()] = row[one];
    line.style.setProperty("--hang", `${Math.min(text.search(/[^ ]|$/) + 2, DEEPEST_HANG)}ch`);
    const number = link(`${address}-${side}${row[side] + 1}`);
    Object.assign(number, { className: `number ${change}`, tabIndex: -1, ariaLabel: `Line ${row[side] + 1}${sign}` });
    number.dataset.label = `${row[side] + 1}${sign}`;
    return [number, line];
  }

  function drawn(start, end) {
    const part = rows.slice(start, end), made = [], added = [];
    if (!isUnified) return part.map(row => element("div", "row", ...cells(row, "L"), ...cells(row, "R")));
    for (const row of part) {
      if (!row.isChanged) made.push(...added.splice(0));
      if (row.isChanged && row.L >= 0) made.push(element("div", "row", ...cells(row, "L")));
      if (row.R >= 0) (row.isChanged ? added : made).push(element("div", "row", ...cells(row, "R")));
    }
    return [...made, ...added];
  }

  function later(start, end, draw) {
    const place = drawWhenSeen(element("div"), () => { place.style.height = ""; place.append(...draw()); });
    waiting.push({ start, end, place });
    return place;
  }

  function fold(start, end) {
    const box = element("div", "folded"), summary = element("summary", "", counted(end - start, "unchanged line"));
    for (let at = start; at < end; at += AT_ONCE) {
      const last = Math.min(at + AT_ONCE, end), chunk = later(at, last, () => drawn(at, last));
      chunk.style.height = `${(last - at) * LINE_HEIGHT}px`;
      box.append(chunk);
    }
    const details = element("details", "fold", summary, box);
    // The lines that lead up to a change are the ones wanted, unless a link asks for others.
    details.addEventListener("toggle", () => {
      if (!details.open || end === rows.length || box.querySelector(".addressed")) return;
      drawNow(box.lastChild);
      box.scrollTop = box.scrollHeight;
    });
    return details;
  }

  function from(start) {
    const isNearChange = at => rows.slice(Math.max(at - context, 0), at + context + 1).some(row => row.isChanged);
    const isShown = at => !diff.spans.length || isNearChange(at), made = [];
    let at = start;
    while (at < rows.length && made.length < AT_ONCE) {
      const first = at, shows = isShown(at);
      while (at < rows.length && isShown(at) === shows && !(shows && made.length + at - first >= AT_ONCE)) at++;
      made.push(...(shows || at - first === 1 ? drawn(first, at) : [fold(first, at)]));
    }
    if (at === rows.length) return made;
    const summary = element("summary", "", counted(rows.length - at, "more line"));
    return [...made, element("details", "fold", summary, later(at, rows.length, () => from(at)))];
  }

  function draw() {
    [isUnified, context, waiting] = [narrow.matches || isOneText, narrow.matches ? 2 : 3, []];
    view.classList.toggle("unified", isUnified);
    view.style.setProperty("--gutter", `${String(rows.length).length + 2}ch`);
    const sides = [element("span", "old", `− ${labels[0]}`), element("span", "new", `+ ${labels[1]}`)];
    view.replaceChildren(element("div", "sides", ...(isOneText ? [element("span", "", labels[1])] : sides)), ...from(0));
  }

  lineFinders.set(address, (side, number) => {
    const at = rows.findIndex(row => row[side] === number - 1);
    // Drawing one may add others, which the loop then reaches.
    for (const { start, end, place } of waiting) if (start <= at && at < end) drawNow(place);
    return view.querySelector(`[data-${side.toLowerCase()}="${number - 1}"]`);
  });
  narrow.addEventListener("change", draw);
  draw();
  const control = expandAll(view, () => [...view.querySelectorAll(".fold")]);
  return view.querySelector(".fold") ? [view, element("p", "tools", control)] : [view];
}

function wholeSides(address, diff, labels) {
  const sides = [[diff.old, labels[0]], [diff.new, labels[1]]].slice(diff.old === diff.new ? 1 : 0);
  return sides.map(([position, label]) =>
    wholeText(`The whole text: ${label}`, `${address}-${label.toLowerCase().replace(/\W+/g, "-").slice(0, 40)}.txt`, position));
}
