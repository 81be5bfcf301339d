// The comparison of two releases. The rules are those of survey/comparison.py.
"use strict";

const form = document.getElementById("choice");
const fields = form.elements;
const STATES = DATA.states.map(([words, verdict, isKnown, passes, error]) => ({
  words,
  verdict,
  isKnown,
  passes,
  error,
}));

const ALIKE = new Set(DATA.alike.flatMap(([one, other]) => [`${one} ${other}`, `${other} ${one}`]));

function effectOf(old, now) {
  if (old.passes || now.passes) return old.passes === now.passes ? null : old.passes ? "brings" : "fixes";
  const isAlike = old.error === now.error || ALIKE.has(`${old.error} ${now.error}`);
  const isReworded = old.error !== null && now.error !== null && !isAlike;
  return old.verdict !== now.verdict || isReworded ? "changes" : "keeps";
}

function compare(columns, low, high) {
  const found = Object.fromEntries(Object.keys(DATA.headings).map((effect) => [effect, []]));
  for (const [number, lines] of columns) {
    const sides = lines.map(([setting, isHeld, states]) => {
      const [old, now] = [STATES[states[low]], STATES[states[high]]];
      return { number, setting, isHeld, old, now, known: old.isKnown + now.isKnown };
    });
    const decided = sides.filter((each) => each.known === 2);
    const held = decided.filter((each) => each.isHeld);
    for (const each of held.length ? held : decided) found[effectOf(each.old, each.now)]?.push(each);
    if (!decided.length) {
      found.undecided.push(sides.reduce((best, each) => (each.known > best.known ? each : best)));
    }
  }
  return found;
}

function item(effect, { number, setting, old, now }) {
  const [slug, title, page] = DATA.cases[number];
  const chip = ({ words, verdict }) => {
    const evidence = /^stale|inferred/.exec(words)?.[0] ?? "measured";
    return element("span", { class: verdict ? `cell ${verdict} ${evidence}` : "cell none" }, words);
  };
  const hasErrors = effect === "changes" && old.error !== null && now.error !== null;
  const errors = hasErrors ? Object.entries({ old, new: now }) : [];
  return element(
    "li",
    { "data-case": slug },
    element("a", { class: "name", href: page }, element("span", {}, title || slug), element("small", {}, slug)),
    element("p", {}, chip(old), " → ", chip(now), " ", element("small", {}, setting)),
    ...errors.map(([side, state]) => element("pre", { class: side }, DATA.errors[state.error])),
  );
}

function show(name, from, to) {
  const { releases, columns } = DATA.packages[name];
  const found = compare(columns, releases.indexOf(from), releases.indexOf(to));
  const cases = (effect) => new Set(found[effect].map((each) => each.number)).size;
  document.getElementById("sentence").textContent =
    `Going from ${name} ${from} to ${to} fixes ${counted(cases("fixes"), "case")}, ` +
    `brings ${cases("brings")} and changes ${cases("changes")}.` +
    (cases("undecided") ? ` For ${cases("undecided")}, the records can't tell.` : "");
  document.getElementById("command").textContent = `bugmatrix diff ${name} ${from} ${to}`;
  const sections = Object.entries(DATA.headings).filter(([effect]) => found[effect].length);
  document.getElementById("differences").replaceChildren(
    ...sections.map(([effect, heading]) =>
      element(
        "details",
        { id: effect, ...(effect === "keeps" || effect === "undecided" ? {} : { open: "" }) },
        element("summary", {}, element("h2", {}, `${heading} `, element("small", {}, `${cases(effect)}`))),
        element("ul", {}, ...found[effect].map((each) => item(effect, each))),
      ),
    ),
  );
}

function choose(wanted, from, to) {
  const names = Object.keys(DATA.packages);
  const name = wanted ?? names[0];
  const releases = names.includes(name) ? DATA.packages[name].releases : [];
  const ends = { from: from ?? releases.at(-Math.min(releases.length, 10)), to: to ?? releases.at(-1) };
  fields.package.replaceChildren(...names.map((each) => new Option(each)));
  fields.package.value = name;
  for (const [field, version] of Object.entries(ends)) {
    fields[field].replaceChildren(...releases.map((each) => new Option(each)).reverse());
    fields[field].value = version;
  }
  const missing = Object.values(ends).find((version) => !releases.includes(version));
  if (releases.length && missing === undefined) return show(name, ends.from, ends.to);
  document.getElementById("differences").replaceChildren();
  document.getElementById("sentence").textContent = names.length
    ? `No record has ${releases.length ? `${name} ${missing}` : name}. Choose another.`
    : "The records have no failure to compare releases by.";
}

function go(name, from, to) {
  choose(name, from || undefined, to || undefined);
  writeAddress({ package: name, from: fields.from.value, to: fields.to.value });
}

function followAddress() {
  const address = readAddress();
  choose(address.get("package"), address.get("from"), address.get("to"));
}

form.addEventListener("change", (event) => {
  const ends = event.target === fields.package ? [] : [fields.from.value, fields.to.value];
  go(fields.package.value, ...ends);
});
document.getElementById("swap").addEventListener("click", () => {
  go(fields.package.value, fields.to.value, fields.from.value);
});
addEventListener("hashchange", followAddress);
followAddress();
