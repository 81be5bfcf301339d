// The order of versions, and the specifiers that limit them, by PEP 440.

const VERSION = /^v?(\d+(?:\.\d+)*)(?:[.-]?(a|b|rc)(\d*))?(?:[.-]?post(\d+))?(?:[.-]?dev(\d*))?(?:\+[\w.]+)?$/i;
const versionKeys = new Map();

function isVersion(text) {
  return VERSION.test(text);
}

function releaseOf(version) {
  return VERSION.exec(version)[1].split(".").map(Number);
}

function minorOf(version) {
  return releaseOf(version).slice(0, 2).join(".");
}

// Return what orders a version. A build like `+cuda12` is ignored.
function versionKey(version) {
  return cached(versionKeys, version, () => {
    const [, , stage, number, post, dev] = VERSION.exec(version);
    const release = releaseOf(version);
    while (release.at(-1) === 0) release.pop();
    const early = stage ? [stage.toLowerCase(), Number(number)] : [dev !== undefined && !post ? "" : "z"];
    return [release, early, Number(post ?? -1), Number(dev ?? Infinity)];
  });
}

function compareVersions(one, other) {
  return compareKeys(versionKey(one), versionKey(other));
}

// Return each operator of a limit with its version, or null if it is no specifier.
function specifiersOf(limit) {
  const found = limit.split(",").filter(Boolean).map((each) => /^\s*([<>]=?|[=!~]=)\s*(.*?)(\.\*)?\s*$/.exec(each));
  return found.every((each) => each && isVersion(each[2])) ? found.map((each) => each.slice(1)) : null;
}

function admits(limit, version) {
  const beginsWith = (parts) => parts.every((part, at) => (releaseOf(version)[at] ?? 0) === part);
  return specifiersOf(limit).every(([operator, bound, wildcard]) => {
    const order = compareVersions(version, bound);
    if (operator === "~=") return order >= 0 && beginsWith(releaseOf(bound).slice(0, -1));
    const isEqual = wildcard ? beginsWith(releaseOf(bound)) : order === 0;
    return { "==": isEqual, "!=": !isEqual, "<": order < 0, "<=": order <= 0, ">": order > 0, ">=": order >= 0 }[operator];
  });
}

// If any version meets both limits, then one of their ends does, or a version just above one.
function exclude(limit, other) {
  const both = `${limit},${other}`;
  const ends = specifiersOf(both).flatMap(([, bound]) => [bound, `${releaseOf(bound).join(".")}.0.0.1`]);
  return !["0", ...ends].some((version) => admits(both, version));
}
