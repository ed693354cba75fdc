// Colours code by its tokens. A diff has only fragments of each file, so nothing here parses.

// Longer code stays plain, because its spans would be slow to lay out.
const MOST_COLOURED = 300000;

// Every closing mark is optional, so that no text can make a pattern backtrack.
const quoted = (mark) => String.raw`${mark}(?:\\[^]|[^${mark}\\\n])*${mark}?`;
const SLASH_COMMENT = String.raw`//.*|/\*[^]*?(?:\*/|(?![^]))`;
const HASH_COMMENT = String.raw`(?<![\w$\{])#.*`;
const STRINGS = `${quoted('"')}|${quoted("'")}`;
const CHARACTER = String.raw`'(?:\\[^'\n]{1,9}|[^\n])'`;

const language = (files, comment, string, keywords) => ({
  files: new RegExp(String.raw`\.(${files})$`),
  tokens: new RegExp(String.raw`(?<comment>${comment})|(?<string>${string})|(?<numeral>\b\d[\w.]*)|(?<word>\w+)`, "gm"),
  keywords: new Set(keywords.split(" ")),
});

const LANGUAGES = [
  language("pyi?", HASH_COMMENT, String.raw`"""[^]*?(?:"""|(?![^]))|'''[^]*?(?:'''|(?![^]))|${STRINGS}`,
    "False None True and as assert async await break class continue def del elif else except finally for from global " +
    "if import in is lambda nonlocal not or pass raise return try while with yield"),
  language("go", SLASH_COMMENT, `${quoted('"')}|${CHARACTER}|\`[^\`]*\`?`,
    "break case chan const continue default defer else false for func go goto if import interface map nil package " +
    "range return select struct switch true type var"),
  language("rs", SLASH_COMMENT, `${quoted('"')}|${CHARACTER}`,
    "Self as async await break const continue crate dyn else enum false fn for if impl in let loop match mod move mut " +
    "pub ref return self static struct super trait true type unsafe use where while"),
  language("[cm]?[jt]sx?", SLASH_COMMENT, `${STRINGS}|\`(?:\\\\[^]|[^\`\\\\])*\`?`,
    "as async await break case catch class const continue default delete do else enum export extends false finally " +
    "for from function if implements import in instanceof interface let new null of return static switch this throw " +
    "true try type typeof undefined var void while yield"),
  language("c|cc|cpp|cs|h|hpp|java|kt", SLASH_COMMENT, `${quoted('"')}|${CHARACTER}`,
    "break case catch class const continue default do else enum extends false final for if import namespace new null " +
    "package private protected public return static struct switch this throw true try typedef void while"),
  language("sh|bash", HASH_COMMENT, STRINGS, "case do done elif else esac exit export fi for function if in local return then until while"),
  language("json|toml|ya?ml", HASH_COMMENT, quoted('"'), "false null true"),
];

// Gives the nodes of each line of `code`. The file's name tells the language.
function colouredLines(code, file) {
  const known = code.length <= MOST_COLOURED && LANGUAGES.find((language) => language.files.test(file));
  const lines = [[]];
  const add = (text, kind) => text.split("\n").forEach((piece, at) => {
    if (at > 0) lines.push([]);
    if (piece) lines.at(-1).push(kind ? element("span", piece, { className: kind }) : inert(piece));
  });
  let done = 0;
  for (const { 0: token, index, groups } of known ? code.matchAll(known.tokens) : []) {
    const kind = ["comment", "string", "numeral"].find((kind) => groups[kind]) ?? (known.keywords.has(token) && "keyword");
    if (!kind) continue;
    add(code.slice(done, index));
    add(token, kind);
    done = index + token.length;
  }
  add(code.slice(done));
  return lines;
}

function drawScript(script) {
  const lines = colouredLines(script.replaceAll("\r\n", "\n").trimEnd(), "witness.sh");
  return element("pre", lines.flatMap((line) => [...line, "\n"]), { className: "script" });
}

// The old and the new side of a hunk are coloured apart, since a string or a comment may open in only one of them.
function drawHunk(lines, file) {
  const side = (other) => {
    const code = lines.filter((line) => line[0] !== other).map((line) => line.slice(1));
    return colouredLines(code.join("\n"), file).values();
  };
  const [before, after] = [side("+"), side("-")];
  return lines.map((line) => {
    const [old, added] = [line[0] !== "+" && before.next().value, line[0] !== "-" && after.next().value];
    return element("div", [inert(line.slice(0, 1)), ...(added || old)], { className: { "+": "added", "-": "removed" }[line[0]] ?? "" });
  });
}

function drawDiff(text) {
  const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
  const diff = element("pre", [], { className: "diff" });
  let [file, hunk] = ["", null];
  const endHunk = () => {
    if (hunk) drawHunk(hunk, text.length <= MOST_COLOURED ? file : "").forEach((line) => diff.append(line));
    hunk = null;
  };
  lines.forEach((line, at) => {
    const startsFile = line.startsWith("diff ") || (line.startsWith("--- ") && lines[at + 2]?.startsWith("@@") && lines[at + 1].startsWith("+++ "));
    if (startsFile || line.startsWith("@@")) endHunk();
    if (hunk) return hunk.push(line);
    // A trial that is a script has no diff's headers at all.
    const kind = line.startsWith("@@") ? "hunk" : /^(diff|---|\+\+\+) /.test(line) ? "file" : "";
    if (kind === "hunk") hunk = [];
    if (kind === "file" && !line.includes("/dev/null")) file = line.split("\t")[0].replace(/"$/, "");
    diff.append(element("div", line, { className: kind }));
  });
  endHunk();
  return diff;
}

main.querySelectorAll("pre.script").forEach((script) => script.replaceWith(drawScript(script.textContent)));

