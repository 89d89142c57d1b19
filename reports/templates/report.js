const form = document.getElementById("filters");
const matrix = document.getElementById("matrix");
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const hide = (element, hidden) => element.toggleAttribute("hidden", hidden);
// Unlike decodeURIComponent, this takes a mangled link too.
const idOf = (hash) => new URLSearchParams(`id=${hash.slice(1)}`).get("id");

const dtypes = all("thead th", matrix).slice(1).map((heading) => heading.textContent);
const coverage = all("#ops > details");
const rows = new Map(
  all("tbody tr", matrix).map((row, k) => {
    const [heading, ...cells] = row.cells;
    return [heading.textContent, { row, cells, coverage: coverage[k] }];
  }),
);
const findings = new Map(
  all(".causes > details").flatMap((cause) => {
    const { op, severity } = cause.dataset;
    return JSON.parse(cause.dataset.findings).map(([id, dtype, text]) => {
      const cell = rows.get(op).cells[dtypes.indexOf(dtype)];
      const standing = cause.parentElement.id;
      return [id, { cause, cell, dtype, severity, standing, text: `${op} ${id} ${text}`.toLowerCase() }];
    });
  }),
);

// Filters

function applyFilters() {
  const { words, status, dtype, standing } = Object.fromEntries(new FormData(form));
  const wanted = words.toLowerCase().split(/\s+/);
  const hasWords = (text) => wanted.every((word) => text.includes(word));
  const isSeverity = ["error", "warning", "gap"].includes(status);

  // The causes and the cells that have a matching finding, with the id of one.
  const matches = new Map();
  for (const [id, finding] of findings) {
    const { cause, cell } = finding;
    if (
      (!status || status === (isSeverity ? finding.severity : cell.dataset.status)) &&
      (!dtype || dtype === finding.dtype) &&
      (!standing || standing.includes(finding.standing)) &&
      hasWords(finding.text)
    ) {
      matches.set(cell, id);
      if (!matches.has(cause) || id === cause.dataset.lead) matches.set(cause, id);
    }
  }

  let shownCauses = 0;
  for (const section of all(".causes")) {
    const causes = all(":scope > details", section);
    for (const cause of causes) {
      hide(cause, !matches.has(cause));
      cause.match = matches.get(cause);
    }
    const count = causes.filter((cause) => cause.match).length;
    section.querySelector("h3 span").textContent = count;
    hide(section, !count);
    shownCauses += count;
  }
  hide(document.getElementById("no-findings"), shownCauses > 0);

  const isFiltered = Boolean(words.trim() || status || dtype || standing);
  let shownCells = 0;
  for (const [op, { row, cells, coverage }] of rows) {
    const shown = cells.filter((cell, column) => {
      const matchesItself =
        cell.dataset.status &&
        !standing &&
        (!status || status === cell.dataset.status) &&
        (!dtype || dtype === dtypes[column]) &&
        hasWords(`${op} ${dtypes[column]}`.toLowerCase());
      cell.match = isFiltered && matches.get(cell);
      const isShown = matchesItself || matches.has(cell);
      cell.classList.toggle("faded", isFiltered && !isShown);
      return isShown;
    });
    hide(row, !shown.length);
    hide(coverage, !shown.length);
    shownCells += shown.length;
  }
  form.querySelector("output").value = isFiltered ? `findings: ${shownCauses}, cells: ${shownCells}` : "";
  enterMatrixAt(matrix.querySelector("tbody tr:not([hidden]) a"));
}

form.words.addEventListener("input", applyFilters);
for (const menu of all("select", form)) menu.addEventListener("change", applyFilters);
form.addEventListener("submit", (event) => event.preventDefault());
// The event comes before the fields are emptied.
form.addEventListener("reset", () => setTimeout(applyFilters));

// Opening findings and ops

function nameFolder(within) {
  // The run may have been moved since, as when it is downloaded from CI.
  if (location.protocol !== "file:") return;
  const url = new URL(`${document.body.dataset.wayToRun}/`, location);
  const path = decodeURIComponent(url.pathname).slice(0, -1);
  const word = /^[\w@%+=:,./-]+$/.test(path) ? path : `'${path.replaceAll("'", `'"'"'`)}'`;
  for (const place of all(".folder", within)) place.textContent = word;
}

function unfold(box, id = box.match ?? box.dataset.lead) {
  const folded = box.querySelector("noscript");
  if (folded) folded.outerHTML = folded.textContent;
  nameFolder(box);
  const tabs = all(".tabs a", box);
  all(".finding", box).forEach((article, k) => {
    // With an id left on it, the browser would scroll past the heading and drop the focus.
    article.removeAttribute("id");
    const isChosen = idOf(tabs[k].hash) === id;
    tabs[k].setAttribute("aria-current", isChosen);
    hide(article, !isChosen);
  });
}

function reveal(id) {
  const box = findings.get(id)?.cause ?? document.getElementById(id);
  if (!box) return;
  if (box.closest("[hidden]")) {
    form.reset();
    applyFilters();
  }
  if (box.matches("details")) {
    unfold(box, id);
    box.open = true;
    box.querySelector("summary").focus({ preventScroll: true });
  }
  box.scrollIntoView();
}

addEventListener("hashchange", () => reveal(idOf(location.hash)));

async function copy(button) {
  const text = button.closest(".copyable").querySelector("pre");
  const label = (button.dataset.label ??= button.textContent);
  try {
    await navigator.clipboard.writeText(text.textContent);
    button.textContent = "Copied";
  } catch {
    // Browsers refuse the clipboard to a page that is served over plain HTTP.
    getSelection().selectAllChildren(text);
    button.textContent = "Selected: press Ctrl+C";
  }
  setTimeout(() => (button.textContent = label), 3000);
}

addEventListener("click", (event) => {
  const control = event.target.closest("summary, .copyable button, a[href^='#']");
  if (!control || event.ctrlKey || event.metaKey) return;
  if (control.matches("summary")) unfold(control.parentElement);
  else if (control.matches("button")) copy(control);
  else if (control.matches(".tabs a")) {
    event.preventDefault();
    history.replaceState(null, "", control.hash);
    unfold(control.closest("details"), idOf(control.hash));
  } else if (control.parentElement.match) {
    // While a filter is on, a cell leads to the finding that matches.
    event.preventDefault();
    history.pushState(null, "", `#${encodeURIComponent(control.parentElement.match)}`);
    reveal(control.parentElement.match);
  } else reveal(idOf(control.hash));
});

// Keyboard. The matrix is one stop for Tab, and the arrow keys move within it.

function enterMatrixAt(link) {
  if (!link) return;
  matrix.querySelector("[tabindex='0']").tabIndex = -1;
  link.tabIndex = 0;
}

matrix.addEventListener("keydown", (event) => {
  const cell = event.target.closest("td, th");
  const across = [...cell.parentElement.cells];
  const down = all("tbody tr:not([hidden])", matrix).map((row) => row.cells[cell.cellIndex]);
  const after = (line) => line.slice(line.indexOf(cell) + 1);
  const ahead = {
    ArrowRight: after(across),
    ArrowLeft: after([...across].reverse()),
    ArrowDown: after(down),
    ArrowUp: after([...down].reverse()),
    Home: across,
    End: [...across].reverse(),
  }[event.key];
  if (!ahead || event.altKey) return;
  event.preventDefault();
  const link = ahead.find((other) => other.firstElementChild)?.firstElementChild;
  enterMatrixAt(link);
  link?.focus();
});

addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== form.words) {
    event.preventDefault();
    form.words.select();
    form.words.focus();
  }
});

nameFolder(document);
reveal(idOf(location.hash));
