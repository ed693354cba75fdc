// The list of cases. All are filtered and sorted in memory, and only the first of them are drawn.

const ROWS_AT_ONCE = 50;

async function unpack(id) {
  const text = atob(document.getElementById(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate-raw"))).json();
}

async function packedEvidence(row) {
  const id = `evidence-${row.index}`;
  if (document.getElementById(id)) return unpack(id);
  const advice = "This file leaves out the rest; `vaudit report --all-evidence` includes it, and this shows it:";
  return [{ heading: row.cells.filter(Boolean).join(" · ") }, { paragraph: row.gist }, { paragraph: advice }];
}

class CaseList {
  // Gives the blocks that a row opens to.
  evidence = packedEvidence;
  // The row that was last opened.
  current = null;

  constructor(place, { header, filters, notable, rows }) {
    Object.assign(this, { header, rows, sorting: null });
    rows.forEach((row, index) => Object.assign(row, { index, words: `${row.cells.join(" ")} ${row.gist}`.toLowerCase() }));
    const oninput = () => this.refresh();
    this.search = element("input", [], { type: "search", placeholder: "Search names and reasons", ariaLabel: "Search", oninput });
    this.onlyNotable = element("input", [], { type: "checkbox", checked: rows.some((row) => row.is_notable), oninput });
    this.menus = filters.map((name) => this.menu(name)).filter((menu) => menu.values.length > 1);
    this.count = element("span", "", { role: "status" });
    this.headings = header.map((name, column) => element("th", [button(name, () => this.sortBy(column))]));
    this.body = element("tbody");
    this.more = button("Show more", () => this.focusOn(this.body.children.length));
    const checkbox = element("label", [this.onlyNotable, `Only ${notable}`]);
    const keys = [" · ", element("kbd", "/"), " searches, ", element("kbd", "j"), " ", element("kbd", "k"), " move, ", element("kbd", "Enter"), " opens"];
    place.replaceChildren(
      element("div", [this.search, checkbox, ...this.menus.map((menu) => menu.select)], { className: "filters" }),
      element("p", [this.count, ...keys], { className: "hint" }),
      element("div", [element("table", [element("thead", [element("tr", this.headings)]), this.body])], { className: "scroll" }),
      this.more,
    );
    this.listen();
    this.refresh();
  }

  menu(name) {
    const column = this.header.indexOf(name);
    const values = [...new Set(this.rows.map((row) => row.cells[column]))].sort();
    const options = [`any ${name}`, ...values].map((value) => element("option", value || "(none)"));
    const select = element("select", options, { ariaLabel: name, onchange: () => this.refresh() });
    return { select, values, admits: (row) => select.selectedIndex < 1 || row.cells[column] === values[select.selectedIndex - 1] };
  }

  listen() {
    const focused = () => [...this.body.children].indexOf(document.activeElement);
    const [down, up] = [1, -1].map((step) => () => this.focusOn(focused() + step));
    const unlessViewing = (action) => () => viewer.dialog.open || action();
    onKeys(document, { "/": unlessViewing(() => this.search.focus()), j: unlessViewing(down), k: unlessViewing(up) });
    onKeys(this.body, { ArrowDown: down, ArrowUp: up, Enter: () => this.open(this.shown[focused()]) });
    this.search.addEventListener("keydown", (event) => event.key === "Enter" && this.focusOn(0));
    viewer.onstep = (step) => this.step(step);
    viewer.dialog.onclose = () => this.cameFromList && this.focusOn(this.shown.indexOf(this.current));

    const byCommand = new Map(this.rows.map((row) => [inert(row.command), row]));
    for (const command of main.querySelectorAll(".command")) {
      const row = byCommand.get(command.textContent);
      if (row) command.prepend(button("Open", () => this.open(row, false)));
    }
  }

  sortBy(column) {
    this.sorting = { column, sign: this.sorting?.column === column ? -this.sorting.sign : 1 };
    const order = this.sorting.sign > 0 ? "ascending" : "descending";
    this.headings.forEach((heading, at) => (heading.ariaSort = at === column ? order : null));
    this.refresh();
  }

  refresh() {
    const words = this.search.value.toLowerCase().split(/\s+/);
    const isWanted = (row) => row.is_notable || !this.onlyNotable.checked;
    const matches = (row) => this.menus.every((menu) => menu.admits(row)) && words.every((word) => row.words.includes(word));
    this.shown = this.rows.filter((row) => isWanted(row) && matches(row));
    if (this.sorting) {
      const [{ column, sign }, { compare }] = [this.sorting, new Intl.Collator("en", { numeric: true })];
      this.shown.sort((a, b) => sign * compare(a.cells[column], b.cells[column]));
    }
    this.count.textContent = `${this.shown.length} of ${this.rows.length}`;
    this.body.replaceChildren();
    this.drawUpTo(0);
  }

  drawUpTo(at) {
    const drawn = this.body.children.length;
    if (at >= drawn) this.shown.slice(drawn, at + ROWS_AT_ONCE).forEach((row) => this.body.append(this.drawRow(row)));
    this.more.hidden = this.body.children.length >= this.shown.length;
    // The list is one stop for the Tab key.
    if (drawn === 0 && this.body.firstChild) this.body.firstChild.tabIndex = 0;
  }

  drawRow(row) {
    const cells = row.cells.map((text) => element("td", text, { title: inert(text) }));
    cells.forEach((cell) => (cell.dataset.word = cell.textContent));
    row.node = element("tr", cells, { tabIndex: -1, onclick: () => this.open(row) });
    return row.node;
  }

  setCell(row, name, text) {
    const column = this.header.indexOf(name);
    row.cells[column] = text;
    if (row.node) row.node.children[column].textContent = text;
  }

  focusOn(at) {
    this.drawUpTo(at);
    this.body.children[Math.max(at, 0)]?.focus();
  }

  // Whether there was a row to move to.
  step(step) {
    const row = this.shown[this.shown.indexOf(this.current) + step];
    if (row) this.open(row, this.cameFromList);
    return Boolean(row);
  }

  async open(row, cameFromList = true) {
    Object.assign(this, { current: row, cameFromList });
    const blocks = await this.evidence(row).catch((error) => [{ heading: "This case cannot be shown" }, { paragraph: error.message }]);
    if (this.current !== row) return;
    const at = this.shown.indexOf(row);
    viewer.show(at < 0 ? "" : `${at + 1} of ${this.shown.length}`, blocks, row.command);
  }
}

const place = document.getElementById("cases");
const cases = place && new CaseList(place, await unpack("cases-data"));

