// The comparison of two releases. The data has the answer for each pair, so no rule is here.
"use strict";

const form = document.getElementById("choice");
const fields = form.elements;
const STATUSES = DATA.statuses.map(([words, verdict, evidence, error]) => ({ words, verdict, evidence, error }));

function compare(columns, from, to) {
  const found = Object.fromEntries(Object.keys(DATA.headings).map((effect) => [effect, []]));
  for (const { case: number, settings, kinds, statuses, answers } of columns) {
    for (const [series, effect] of answers[kinds[from]][kinds[to]]) {
      const [old, now] = [from, to].map((place) => STATUSES[statuses[kinds[place]][series]]);
      found[effect].push({ number, setting: settings[series], old, now });
    }
  }
  return found;
}

function item(effect, { number, setting, old, now }) {
  const [slug, title, page] = DATA.cases[number];
  const chip = ({ words, verdict, evidence }) =>
    element("span", { class: verdict ? `cell ${verdict} ${evidence}` : "cell none" }, words);
  const hasErrors = effect === "changes" && old.error !== null && now.error !== null;
  const errors = hasErrors ? Object.entries({ old, new: now }) : [];
  return element(
    "li",
    { "data-case": slug },
    element("a", { class: "name", href: page }, element("span", {}, title || slug), element("small", {}, slug)),
    element("p", {}, chip(old), " → ", chip(now), " ", element("small", {}, setting)),
    ...errors.map(([side, status]) => element("pre", { class: side }, status.error)),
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
