// The list of passes, and its filter.
const passEntries = [];
const passControls = ["search", "function", "unchanged"].map(name => document.getElementById(`pass-${name}`));
const hasIr = pass => pass.diff && (textAt(pass.diff.old) || textAt(pass.diff.new));
const labelsOf = pass => ["Before", !pass.is_finished ? "Its input" : pass.is_changed ? "After" : "Before and after"];

function effectOf(pass) {
  if (!pass.is_finished) return "did not finish";
  if (!pass.is_changed) return "no change";
  if (!pass.diff) return "changed the IR";
  const lines = pass.diff.spans.reduce((sum, [a, b, c, d]) => sum + Math.max(b - a, d - c), 0);
  return lines ? `${counted(lines, "line")} changed` : "only renumbered";
}

function neighbourOf(index, step) {
  let at = index + step;
  while (passEntries[at]?.hidden) at += step;
  return passEntries[at];
}

function stepButton(index, step) {
  const control = button(step < 0 ? "← Previous pass" : "Next pass →", () => {
    const from = passEntries[index], to = neighbourOf(index, step), top = from.getBoundingClientRect().top;
    [from.open, to.open] = [false, true];
    drawNow(to.querySelector(".body"));
    setAddress(to.id);
    // The next pass takes this one's place on the screen, so the button stays under the pointer.
    scrollBy(0, to.getBoundingClientRect().top - top);
    const same = to.querySelector(`[data-step="${step}"]`);
    (same.disabled ? to.firstChild : same).focus({ preventScroll: true });
  });
  control.dataset.step = step;
  control.disabled = !neighbourOf(index, step);
  return control;
}

function passEntry(pass, index) {
  const address = `pass-${index + 1}`, isBlamed = index === data.blamed, isParting = index === data.parting?.position;
  const badges = [isBlamed && "blamed", isParting && "the runs part here", !pass.is_finished && "stopped here"];
  const summary = element("summary", "", element("span", "title", `${index + 1}. ${pass.name}`), " ");
  if (pass.function) summary.append(element("code", "", pass.function), " ");
  summary.append(element("span", "quiet", effectOf(pass)), " ");
  for (const badge of badges.filter(Boolean)) summary.append(element("span", "badge", badge), " ");
  summary.append(element("span", "hit"));

  const body = drawWhenSeen(element("div", "body"), () => body.append(
    element("p", "tools", stepButton(index, -1), stepButton(index, 1), link(address, "Link")),
    ...(hasIr(pass) ? diffView(address, pass.diff, labelsOf(pass)) : [element("p", "quiet", "Its IR was not kept.")])));
  const entry = element("details", "entry", summary, body);
  entry.id = address;
  entry.classList.toggle("blamed", isBlamed || isParting);
  entry.classList.toggle("idle", pass.is_finished && !pass.is_changed && !isBlamed && !isParting);
  return entry;
}

// For a text's position, the first of its lines that holds `wanted`, from 1; 0 if none does.
function lineSearch(wanted) {
  const found = new Map(), pattern = new RegExp(wanted.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
  return position => {
    if (!found.has(position)) {
      const text = textAt(position), at = text.search(pattern);
      found.set(position, at < 0 ? 0 : text.slice(0, at).split("\n").length);
    }
    return found.get(position);
  };
}

function filterPasses() {
  const [search, chosen, unchanged] = passControls, wanted = search.value.trim().toLowerCase();
  const lineIn = lineSearch(wanted), reported = new Set();
  data.passes.forEach((pass, index) => {
    const entry = passEntries[index], matters = unchanged.checked || !entry.classList.contains("idle");
    const [before, after] = wanted && pass.diff ? [lineIn(pass.diff.old), lineIn(pass.diff.new)] : [0, 0];
    const isNamed = `${pass.name}\n${pass.function}`.toLowerCase().includes(wanted);
    // A pass that changed nothing is listed for its IR only if no earlier one has that IR.
    const isFound = (before || after) && (matters || !reported.has(pass.diff.new));
    const isChosen = !chosen.value || chosen.value === pass.function;
    if (isFound && isChosen) reported.add(pass.diff.new);
    entry.hidden = !(isChosen && (wanted ? isNamed || isFound : matters));
    const hit = after ? link(`${entry.id}-R${after}`, `${before ? "has it" : "adds it"} at line ${after}`)
      : before ? link(`${entry.id}-L${before}`, `removes it from line ${before}`) : "";
    entry.querySelector(".hit").replaceChildren(hit);
  });
  countPasses();
}

function countPasses() {
  const shown = passEntries.filter(entry => !entry.hidden).length;
  document.getElementById("pass-count").textContent = `${shown} of ${passEntries.length} shown`;
  passEntries.forEach((entry, index) => {
    for (const control of entry.querySelectorAll("[data-step]")) {
      control.disabled = !neighbourOf(index, Number(control.dataset.step));
    }
  });
}

function listPasses() {
  const [search, chosen] = passControls, functions = new Set(data.passes.map(pass => pass.function).filter(Boolean));
  for (const name of functions) chosen.append(new Option(name, name));
  chosen.hidden = functions.size < 2;
  passEntries.push(...data.passes.map(passEntry));
  // The passes that are listed at first come first, so that the browser's search reaches their texts.
  for (const isIdle of [false, true]) {
    data.passes.forEach((pass, index) => {
      const entry = passEntries[index];
      if (entry.classList.contains("idle") !== isIdle || !hasIr(pass)) return;
      entry.append(...wholeSides(entry.id, pass.diff, labelsOf(pass)));
    });
  }
  document.getElementById("pass-list").append(...passEntries);
  for (const control of passControls) control.addEventListener("input", () => { filterPasses(); remember(); });
  document.addEventListener("keydown", event => {
    if (event.key === "/" && event.target !== search && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      search.focus();
    }
  });
}
