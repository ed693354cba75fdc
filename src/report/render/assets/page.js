// What every page has: contents, a theme, and ways to take a paragraph or a chart away.

const main = document.querySelector("main");

// Shows the characters that could hide or reorder text.
const ACTING = /[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;
const inert = (text) => text.replaceAll("\r\n", "\n").replace(ACTING, (c) => `\\u{${c.codePointAt(0).toString(16)}}`);

// The only way in which data enters the page: as text.
function element(tag, content = [], properties = {}) {
  const node = Object.assign(document.createElement(tag), properties);
  if (typeof content === "string") node.textContent = inert(content);
  else for (const child of content) node.append(child);
  return node;
}

function button(label, onclick, key) {
  const node = element("button", key ? `${label} ` : label, { type: "button", onclick });
  if (key) node.append(element("kbd", key));
  return node;
}

// Calls the action that is named after a key, unless the key was meant for a field or the browser.
function onKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    const isTyping = event.target.matches("textarea, select, input[type=search]");
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key](event);
  });
}

function addContents(nav) {
  main.querySelectorAll("h1, h2").forEach((heading, index) => {
    heading.id = `section-${index}`;
    nav.append(element("a", heading.textContent.split(/[:,]/)[0], { href: `#${heading.id}` }));
  });
  const root = document.documentElement.dataset;
  nav.append(button("Light / dark", () => {
    const isDark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.theme = isDark ? "light" : "dark";
  }));
}

function addCopying(quote) {
  const copy = button("Copy paragraph", async () => {
    getSelection().selectAllChildren(quote);
    try {
      await navigator.clipboard.writeText(quote.textContent);
      copy.textContent = "Copied";
    } catch {
      copy.textContent = "Selected: now copy it";
    }
  });
  quote.after(copy);
}

function addSaving(figure) {
  figure.querySelector("figcaption").append(button("Save SVG", () => {
    const svg = new XMLSerializer().serializeToString(figure.querySelector("svg"));
    const href = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(svg)}`;
    element("a", "", { href, download: `${figure.dataset.name}.svg` }).click();
  }));
}

function addUnfolding(list) {
  const folded = [...list.children].find((item) => getComputedStyle(item).display === "none");
  if (!folded) return;
  list.after(button(`Show all ${list.children.length}`, (event) => {
    list.classList.add("whole");
    event.target.remove();
    Object.assign(folded, { tabIndex: -1 }).focus();
  }));
}

addContents(document.querySelector("nav"));
main.querySelectorAll("blockquote").forEach(addCopying);
main.querySelectorAll("figure").forEach(addSaving);
main.querySelectorAll(":scope > ul").forEach(addUnfolding);

