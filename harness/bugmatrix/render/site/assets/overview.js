// Searching and filtering the rows of the overview.
"use strict";

const BLURS = DATA.blurs.map(([pattern, replacement]) => [new RegExp(pattern, "g"), replacement]);
const LONGEST_PASTE = 20000;
const ERROR_TYPE = /\b\w*(?:error|exception|warning):/;

const form = document.getElementById("filters");
const fields = form.elements;
const items = document.querySelectorAll(".row");
const rows = DATA.rows.map((row, at) => ({ ...row, item: items[at], text: plainly(row.text) }));

// These two are those of matching/known_errors.py.
function plainly(text) {
  return text.toLowerCase().replace(/["`‘’“”]/g, "'").replace(/\s+/g, " ").trim();
}

function blurred(text) {
  return BLURS.reduce((done, [pattern, by]) => done.replace(pattern, by), text);
}

function holds(text, pieces) {
  let position = 0;
  return pieces.every((piece) => {
    const found = text.indexOf(piece, position);
    position = found + piece.length;
    return found >= 0;
  });
}

function having(words) {
  return rows.filter((row) => words.every((word) => row.text.includes(word)));
}

function search(typed) {
  // An error stands at the end of its traceback. No message has a word as long as this cuts.
  const text = plainly(typed.slice(-LONGEST_PASTE).replace(/(\S{200})\S+/g, "$1"));
  if (!text) return rows;
  const loose = blurred(text);
  const hasType = ERROR_TYPE.test(text);
  const pasted = rows.filter((row) =>
    row.errors.some(
      ([pieces, ...types]) =>
        holds(loose, pieces) && (!hasType || types.some((type) => text.includes(type.toLowerCase()))),
    ),
  );
  const found = [...pasted, ...having([...new Set(text.split(" "))])];
  if (found.length || !hasType) return found;
  // Perhaps only the start of the message was pasted.
  const last = text.split(ERROR_TYPE).pop().trim();
  return last.split(" ").length < 3 ? [] : having([last]);
}

// For each of a row's series, what it says of a version: "x" has the bug, "-" lacks it, "?" unknown.
function marksAt(row, version, backend) {
  const [name, number] = version.split(" ");
  const place = DATA.releases[name]?.indexOf?.(number);
  return row.marks
    .filter(([its, on]) => its === name && (!backend || on === backend))
    .map(([, , marks]) => marks[place] ?? "?");
}

function chosen() {
  const values = Object.fromEntries(new FormData(form));
  return { ...values, q: values.q.slice(-LONGEST_PASTE) };
}

function show() {
  const { q, package: name, version, symptom, backend, open } = chosen();
  const filtered = search(q).filter(
    (row) =>
      (!name || row.packages.includes(name)) &&
      (!symptom || row.symptom === symptom) &&
      (!backend || row.backends.includes(backend)) &&
      (!open || row.open),
  );
  const marks = new Map(filtered.map((row) => [row, version ? marksAt(row, version, backend) : ["x"]]));
  const fitting = new Set(filtered.filter((row) => marks.get(row).includes("x")));
  const undecided = [...marks.values()].filter((each) => each.length && each.every((mark) => mark === "?"));
  for (const row of rows) {
    if (row.item.hidden === fitting.has(row)) row.item.hidden = !fitting.has(row);
  }
  for (const group of document.querySelectorAll(".group")) {
    group.hidden = !group.querySelector(".row:not([hidden])");
    markRelease(group, version);
  }
  const isAll = fitting.size === rows.length;
  const all = counted(rows.length, "case");
  document.getElementById("count").textContent =
    (isAll ? all : `${fitting.size} of ${all}`) +
    (undecided.length ? `. For ${undecided.length}, the records can't tell.` : "");
  document.getElementById("clear").hidden = isAll;
  document.getElementById("nothing").hidden = fitting.size > 0;
}

function markRelease(group, version) {
  const [name, number] = version.split(" ");
  const place = name && name === group.dataset.package ? DATA.releases[name].indexOf(number) : -1;
  group.classList.toggle("marked", place >= 0);
  if (place >= 0) group.style.setProperty("--chosen", place);
}

function offer(select, values, label = (value) => value) {
  select.append(...values.map((value) => new Option(label(value), value)));
}

// What an address asks for stays chosen even if this site lacks it, so that nothing fits.
function choose(select, value) {
  if (![...select.options].some((option) => option.value === value)) offer(select, [value]);
  select.value = value;
}

function offerVersions(wanted) {
  const name = fields.package.value;
  fields.version.replaceChildren(fields.version.options[0]);
  for (const each of packages.filter((each) => !name || each === name)) {
    const group = element("optgroup", { label: each });
    offer(group, (DATA.releases[each] ?? []).map((number) => `${each} ${number}`).reverse());
    if (group.children.length) fields.version.append(group);
  }
  choose(fields.version, wanted);
}

function followAddress() {
  const address = readAddress();
  fields.q.value = address.get("q") ?? "";
  fields.open.checked = Boolean(address.get("open"));
  for (const name of ["package", "symptom", "backend"]) choose(fields[name], address.get(name) ?? "");
  offerVersions(address.get("version") ?? "");
  show();
}

function byFrequency(values) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts.keys()].sort((one, other) => counts.get(other) - counts.get(one));
}

const packages = byFrequency(rows.flatMap((row) => row.packages));
offer(fields.package, packages);
offer(fields.symptom, byFrequency(rows.map((row) => row.symptom)), (kind) => DATA.symptoms[kind]);
offer(fields.backend, byFrequency(rows.flatMap((row) => row.backends)));

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", (event) => {
  if (event.target === fields.package) {
    const version = fields.version.value;
    offerVersions(!event.target.value || version.startsWith(`${event.target.value} `) ? version : "");
  }
  show();
  writeAddress(chosen());
});
addEventListener("hashchange", followAddress);
addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.closest("input, select")) {
    event.preventDefault();
    fields.q.focus();
  }
});
followAddress();
