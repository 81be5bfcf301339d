// Which known bugs some versions have, as in history/exposure.py and order.py.

const STRONGEST_FIRST = ["measured", "inferred", "undecided"];

// Return the evidence that these versions have a case's bug, or null if they are known to lack it.
function exposureOf({ needs, columns }, points, versions) {
  if (!needs.every((name) => versions.has(name))) return null;
  const found = columns.map((column) => evidenceIn(column, points, versions));
  return STRONGEST_FIRST.find((evidence) => found.includes(evidence)) ?? null;
}

// A cell has the number of its point, and its verdict: "passes" for any pass, or null for none.
function evidenceIn({ cells: all, has_one_python }, points, versions) {
  const exact = { pins: {}, versions: Object.fromEntries(versions) };
  if (versions.has("python")) exact.versions.python = minorOf(versions.get("python"));
  const here = has_one_python ? { pins: {}, versions: { ...exact.versions, python: undefined } } : exact;
  const cells = all.map(([point, verdict]) => ({ ...points[point], verdict })).filter((cell) => cell.needs.every((name) => versions.has(name)));

  const isExact = (cell) => Boolean(cell.verdict) && agreesWith(cell.main, exact);
  const likeness = (cell) => [cell.needs.length, isExact(cell), Object.keys(cell.pins).length];
  const same = maxBy(cells.filter((cell) => agreesWith(cell.pins, here)), likeness);
  if (same) {
    if (!same.verdict || same.verdict === "changed") return "undecided";
    return fails(same) ? (isExact(same) ? "measured" : "inferred") : null;
  }
  const [below, above] = [cells.filter((cell) => isOlder(cell, here)).reverse(), cells.filter((cell) => isOlder(here, cell))];
  const nearest = [
    ...below.filter((cell) => !below.some((other) => isOlder(cell, other))),
    ...above.filter((cell) => !above.some((other) => isOlder(other, cell))),
  ];
  const verdicts = distinct(nearest.map((cell) => cell.verdict));
  if (!below.length || !above.length || verdicts.length > 1 || [null, "incompatible", "changed"].includes(verdicts[0])) return "undecided";
  return fails(nearest[0]) ? "inferred" : null;
}

function fails({ verdict }) {
  return verdict !== "passes" && verdict !== "incompatible";
}

function agreesWith(pins, { versions }) {
  return Object.entries(pins).every(([name, version]) => !versions[name] || !compareVersions(versions[name], version));
}

// Say whether no pin of one point is newer than that of the other, and at least one is older.
function isOlder(one, other) {
  let older = false;
  for (const name in { ...one.pins, ...other.pins }) {
    const [mine, theirs] = [one.pins[name] ?? one.versions[name], other.pins[name] ?? other.versions[name]];
    const order = mine && theirs ? compareVersions(mine, theirs) : 0;
    if (order > 0) return false;
    older ||= order < 0;
  }
  return older;
}

// Return a card for each range of a grid that holds for these versions.
function cardsOfRanges(ranges, versions) {
  return ranges
    .filter(({ base, release }) => versions.has(base) && !compareVersions(versions.get(base), release))
    .map(({ base, release, package: name, oldest, newest, exceptions, words }) => {
      const own = versions.get(name);
      const isOutside = own && !admits([`>=${oldest},<=${newest}`, ...exceptions.map((each) => `!=${each}`)].join(), own);
      return {
        headline: isOutside ? `${words} Yours is ${own}, and ${name}==${newest} passes.` : words,
        install: isOutside ? [`${base}==${release}`, `${name}==${newest}`] : [],
        facts: [],
      };
    });
}
