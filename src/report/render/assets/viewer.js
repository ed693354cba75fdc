// The dialog that shows one case. It draws the blocks of a page, as `report::Page` serialises them.

const drawCommand = (command) => element("p", [element("code", command)], { className: "command" });

function drawItem({ title, labels, parts }) {
  const beside = labels.flatMap((label) => [" ", element("span", label, { className: "label" })]);
  const heading = title ? [element("h3", [inert(title), ...beside])] : [];
  return element("li", [...heading, ...parts.map(draw)], { className: title ? "titled" : "" });
}

function drawMarked(stretches) {
  const stretch = ({ text, faults }) => {
    if (faults.length === 0) return inert(text);
    const mark = element("mark", text, { tabIndex: -1, title: `Quoted by fault ${faults.join(" and ")}` });
    mark.dataset.faults = faults.join(",");
    return mark;
  };
  return element("pre", stretches.map(stretch), { className: "prompt" });
}

function drawTable({ header, rows }) {
  const line = (tag, cells) => element("tr", cells.map((cell) => element(tag, cell)));
  const table = element("table", [line("th", header), ...rows.map((row) => line("td", row))]);
  return element("div", [table], { className: "scroll" });
}

const DRAW = {
  heading: (text) => element("h2", text),
  paragraph: (text) => element("p", text),
  quote: (text) => element("blockquote", text),
  verbatim: (text) => element("pre", text.trimEnd() || "(empty)"),
  diff: (text) => (text ? drawDiff(text) : element("pre", "(empty)")),
  marked: drawMarked,
  script: drawScript,
  list: (items) => element("ul", items.map(drawItem)),
  table: drawTable,
  command: drawCommand,
};

function draw(block) {
  const [[kind, content]] = Object.entries(block);
  return DRAW[kind](content);
}

const PANES = ["Prompt", "Patch", "Result"];

// A wide screen shows the panes side by side, and a narrow one shows only the current pane.
class Viewer {
  // Called with 1 or -1 to move on or back.
  onstep = () => {};

  constructor() {
    this.position = element("span", "", { className: "hint", role: "status" });
    this.previous = button("Previous", () => this.onstep(-1), "k");
    this.next = button("Next", () => this.onstep(1), "j");
    this.nextQuote = button("Next quote", () => this.goToNextQuote(), "m");
    this.panes = PANES.map((name) => element("section", [], { tabIndex: 0, ariaLabel: name, className: name.toLowerCase() }));
    this.tabs = PANES.map((name, at) => button(name, () => this.enter(this.panes[at]), `${at + 1}`));
    this.title = element("h2");
    const close = button("Close", () => this.dialog.close(), "Esc");
    const tabs = element("span", [...this.tabs, this.nextQuote], { className: "tabs" });
    const header = element("header", [this.title, this.position, tabs, this.previous, this.next, close]);
    this.dialog = element("dialog", [header, element("article", this.panes)], { ariaLabel: "Evidence" });
    const paneKeys = Object.fromEntries(this.panes.map((pane, at) => [at + 1, () => pane.hidden || this.enter(pane)]));
    onKeys(this.dialog, { j: () => this.onstep(1), k: () => this.onstep(-1), m: () => this.goToNextQuote(), ...paneKeys });
    this.panes.forEach((pane) => pane.addEventListener("focusin", () => this.makeCurrent(pane)));
    document.body.append(this.dialog);
  }

  // The first block is the title. `command` shows the same case in a terminal.
  show(position, [{ heading }, ...blocks], command) {
    this.position.textContent = position;
    this.title.textContent = inert(heading);
    this.panes.forEach((pane) => pane.replaceChildren());
    let pane = this.panes.at(-1);
    for (const block of command ? [...blocks, { command }] : blocks) {
      if (block.pane) pane = this.panes[PANES.indexOf(block.pane)];
      else pane.append(draw(block));
    }
    this.panes.forEach((pane, at) => (pane.hidden = this.tabs[at].hidden = !pane.firstChild));
    this.quotes = [...this.panes[0].querySelectorAll("mark")];
    this.quotesVisited = 0;
    this.nextQuote.hidden = this.quotes.length === 0;
    if (!this.dialog.open) this.dialog.showModal();
    this.panes.forEach((pane) => (pane.scrollTop = 0));
    this.quotes[0]?.scrollIntoView({ block: "center" });
    // A blind review has no result, and starts with the prompt.
    this.enter([this.panes.at(-1), ...this.panes].find((pane) => !pane.hidden));
  }

  makeCurrent(current) {
    this.current = current;
    this.panes.forEach((pane, at) => {
      pane.classList.toggle("current", pane === current);
      this.tabs[at].ariaCurrent = pane === current ? "true" : null;
    });
  }

  enter(pane) {
    this.makeCurrent(pane);
    pane?.focus();
  }

  goToNextQuote() {
    if (this.quotes.length === 0) return;
    const quote = this.quotes[this.quotesVisited++ % this.quotes.length];
    this.makeCurrent(this.panes[0]);
    quote.focus({ preventScroll: true });
    quote.scrollIntoView({ block: "center" });
  }
}

const viewer = new Viewer();

