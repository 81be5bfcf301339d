// Turn a paste into plain text with plain tracebacks, as text.py, escaped.py and layouts.py do.

const ENTITIES = { quot: '"', apos: "'", lt: "<", gt: ">", amp: "&", nbsp: " " };

function clean(pasted) {
  const { ESCAPES, INVISIBLE, PREFIX } = RULES.text;
  const { LINK, ANCHOR, GROUP, GROUP_MARGIN, BOX, DEBUGGER } = RULES.layouts;
  let text = unescapedText(pasted).replace(/\r+\n?/g, "\n").replaceAll("\xa0", " ");
  text = replaced(INVISIBLE, replaced(ESCAPES, text, ""), "");
  text = replaced(ANCHOR, replaced(LINK, text, (link) => link[1] ?? link[2]), (link) => link[1]);
  text = replaced(PREFIX, text, "");
  if (/Exception ?Group/.test(text)) text = replaced(GROUP, text, (group) => replaced(GROUP_MARGIN, group[0], ""));
  if (text.includes("│")) text = replaced(BOX, text, unboxed);
  return replaced(RULES.bug_report.SPEAKER, replaced(DEBUGGER, text, ofDebugger), "\n\n");
}

function unescapedText(text) {
  const { ENTITY, RECORD, ERROR, ESCAPED_TRACEBACK, ESCAPE } = RULES.escaped;
  text = replaced(ENTITY, text, ([entity]) => character(entity.replace(/^&(?:amp;(?=.))?|;$/g, "")));
  if (text.includes('{"') && matchesOf(RECORD, text).some((record) => regex(ERROR).test(record[1]))) {
    text = replaced(RECORD, text, ofJsonRecord);
  }
  const ofLiteral = (line) => replaced(ESCAPE, line, ([found]) => (found.includes("'") ? "'" : JSON.parse(`"${found}"`)));
  return text.split("\n").map((line) => (regex(ESCAPED_TRACEBACK).test(line) ? ofLiteral(line) : line)).join("\n");
}

function character(entity) {
  return ENTITIES[entity] ?? String.fromCodePoint(Number(entity.replace("#", "0")));
}

function ofJsonRecord([line, record]) {
  if (/[=([,]\s*$/.test(line.slice(0, line.indexOf(record)))) return line; // a dictionary in code
  try {
    return [...textsInJson(JSON.parse(record))].join("\n") || line;
  } catch {
    return line;
  }
}

function* textsInJson(value, key = "") {
  const { LINES, TYPES, MESSAGES, ERROR } = RULES.escaped;
  if (typeof value === "string") {
    if (LINES.includes(key) || regex(ERROR).test(value)) yield withoutSuffix(value, "\n");
  } else if (Array.isArray(value)) {
    for (const item of value) yield* textsInJson(item, key);
  } else if (key === "frames" && ["filename", "lineno", "name"].every((name) => value?.[name] !== undefined)) {
    yield `  File "${value.filename}", line ${value.lineno}, in ${value.name}\n    ${value.line ?? ""}`;
  } else if (value && typeof value === "object") {
    const type = TYPES.find((name) => regex(ERROR).test(JSON.stringify(value[name]) ?? ""));
    const message = type && MESSAGES.find((name) => name in value);
    for (const [name, item] of Object.entries(value)) {
      if (!message || ![type, message].includes(name)) yield* textsInJson(item, name);
    }
    if (message) yield `${value[type]}: ${value[message]}`;
  }
}

// Return the plain traceback for one of rich's boxes. Any other box stays as it is.
function unboxed(found) {
  const { HEADING, BOX_MARKED, BOX_PLACE } = RULES.layouts;
  const box = withoutSuffix(found[0], found.groups.error);
  if (!/❱|Traceback \(most/.test(box)) return found[0];
  const rows = box.split("\n").map((row) => row.trim());
  const lines = [HEADING];
  let place = "";
  for (const row of rows.filter((each) => each.startsWith("│")).map((each) => withoutSuffix(each.slice(2), "│").trimEnd())) {
    const marked = matchAt(BOX_MARKED, row);
    if (marked || row.includes("frames hidden")) {
      lines.push(marked ? `    ${marked[1]}` : row.trim());
    } else if (" │╭╰┌└".includes(row.slice(0, 1)) && !(place && row.startsWith(" in "))) {
      place = "";
    } else {
      place = place.slice(-1000) + row;
      const whole = matchAt(`${BOX_PLACE}$`, place);
      if (whole) lines.push(`  File "${whole[1]}", line ${whole[2]}, in ${whole[3]}`);
      if (whole) place = "";
    }
  }
  return [...lines, unwrapped(found.groups.error, maxBy(rows, (row) => row.length).length)].join("\n");
}

function unwrapped(text, width) {
  const lines = text.split("\n").map((line) => line.trim());
  return pairwise(lines).reduce((joined, [above, line]) => {
    const isWrapped = line && above.length <= width && width < above.length + 1 + beforeFirst(line, /\s/).length;
    return joined + (isWrapped ? " " : "\n") + line;
  }, lines[0]);
}

function ofDebugger({ groups: { lone, type, message, frames } }) {
  if (lone) return `${lone}: `;
  const inwards = frames.replace(/\n*$/, "\n").split(/^(?= *File ")/m).reverse();
  return `${RULES.layouts.HEADING}\n${inwards.join("")}${type}: ${message.trim()}\n`;
}
