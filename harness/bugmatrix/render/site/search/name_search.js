// Which names an error may mean, where it gives only a class or a function, as in name_search.py.

// With no member, the keyword is one of the class itself.
function memberHistory(index, cls, member, keyword = "") {
  return historyInClasses(index, index.keysOfClass(cls), member, keyword);
}

function historyInClasses(index, keys, member, keyword = "") {
  const found = settled(inEachRelease(index, (scopes) => findInClasses(scopes, keys, member, keyword)));
  const last = found.findLastIndex((each) => each.presence === PRESENT);
  if (last < 0) return null;
  const scopes = index.scopesAt(index.surveyed[last]);
  const [key] = likeliestClasses(keys, scopes);
  const shown = scopes(key).facts.own.also[0] ?? key.replaceAll(":", ".").replace(/'+$/, "");
  return new NameHistory(new Name([...shown.split("."), member].filter(Boolean), { keyword }), index, found, key);
}

// Return the classes of a release that users get by the shortest way, or else all of them.
function likeliestClasses(keys, scopes) {
  const depth = (key) => (scopes(key).facts.own.also[0] ?? "").split(".").length - 1 || 99;
  const present = keys.filter(scopes);
  const least = Math.min(...present.map(depth));
  return present.filter((key) => depth(key) === least);
}

function findInClasses(scopes, keys, member, keyword) {
  const found = likeliestClasses(keys, scopes).map((key) => {
    const scope = scopes(key);
    const owner = member ? resolveMember(scopes, key, member) : finding(PRESENT, { entry: classEntry(scopes, scope), isRead: scope.facts.is_read });
    return keyword ? resolveKeyword(owner, keyword) : owner;
  });
  return distinct(found.map((each) => each.presence)).length === 1 ? found[0] : unknown();
}

// Return a member's history in each class of a module that has a `__getattr__`.
function wrapperHistories(index, module, member) {
  const classes = distinct(index.keysWith(member).filter((key) => key.startsWith(`${module}:`)).map(className));
  const forwards = (key) => index.scope(key).some((scope) => scope?.names.has("__getattr__"));
  return classes.map((cls) => historyInClasses(index, index.keysOfClass(cls).filter(forwards), member)).filter(Boolean);
}

// Return the keyword's history for each function or method of that name that ever had it.
function keywordHistories(index, name, keyword) {
  const [functions, classes] = [new Set(), new Set()];
  for (const key of index.keysWith(name)) {
    for (const entry of index.scope(key).map((scope) => scope?.names.get(name))) {
      if (!entry?.parameters?.some((each) => each === keyword || each === `${keyword}!`)) continue;
      if (key.includes(":")) classes.add(className(key));
      else functions.add(entry.also[0] ?? `${key}.${name}`);
    }
  }
  return [
    ...likeliestPlaces([...functions]).map((dotted) => historyOf(new Name(dotted.split("."), { keyword }))),
    ...[...classes].slice(0, RULES.name_search.MOST_PLACES).map((cls) => memberHistory(index, cls, name, keyword)),
  ].filter(Boolean);
}

// Return the history of an attribute in each public module that offered it, or else in any.
function attributeHistories(index, attribute) {
  const offers = (scope) => scope?.names.has(attribute) && scope.names.get(attribute).kind !== Kind.GONE;
  const modules = index.keysWith(attribute).filter((key) => isModule(key) && index.scope(key).some(offers));
  return likeliestPlaces(sortedBy(modules, (key) => [key.split(".").length, key]))
    .map((key) => historyOf(new Name([...key.split("."), attribute], { imported: key.split(".").length })))
    .filter(Boolean);
}

function isModule(key) {
  return !key.includes(":") && key !== RULES.listing.USES;
}

function likeliestPlaces(names) {
  return (names.some(isPublic) ? names.filter(isPublic) : names).slice(0, RULES.name_search.MOST_PLACES);
}
