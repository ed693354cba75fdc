// The dialog that shows one case. It draws the blocks of a page, as `report::Page` serialises them.

function drawDiff(text) {
  let inHunk = false;
  const kind = (line) => {
    if (line.startsWith("diff ")) inHunk = false;
    if (line.startsWith("@@")) {
      inHunk = true;
      return "hunk";
    }
    return inHunk ? { "+": "added", "-": "removed" }[line[0]] ?? "" : "file";
  };
  const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
  return element("pre", lines.map((line) => element("span", line, { className: kind(line) })), { className: "diff" });
}

const drawCommand = (command) => element("p", [element("code", command)], { className: "command" });

function drawItem({ title, body, commands }) {
  const parts = body.flatMap(([text, code]) => [element("p", text), ...(code ? [element("pre", code)] : [])]);
  if (title) parts.unshift(element("h3", title));
  return element("li", [...parts, ...commands.map(drawCommand)], { className: title ? "titled" : "" });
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
  list: (items) => element("ul", items.map(drawItem)),
  table: drawTable,
  command: drawCommand,
};

class Viewer {
  // Called with 1 or -1 to move on or back.
  onstep = () => {};

  constructor() {
    this.position = element("span", "", { className: "hint", role: "status" });
    this.previous = button("Previous", () => this.onstep(-1), "k");
    this.next = button("Next", () => this.onstep(1), "j");
    const close = button("Close", () => this.dialog.close(), "Esc");
    this.article = element("article", [], { tabIndex: 0 });
    const header = element("header", [this.position, this.previous, this.next, close]);
    this.dialog = element("dialog", [header, this.article], { ariaLabel: "Evidence" });
    onKeys(this.dialog, { j: () => this.onstep(1), k: () => this.onstep(-1) });
    document.body.append(this.dialog);
  }

  show(position, blocks) {
    this.position.textContent = position;
    const drawn = blocks.flatMap(Object.entries).map(([kind, content]) => DRAW[kind](content));
    this.article.replaceChildren(...drawn);
    if (!this.dialog.open) this.dialog.showModal();
    this.article.scrollTop = 0;
    this.article.focus();
  }
}

const viewer = new Viewer();

