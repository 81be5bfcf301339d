// What is known about each library, as in libraries.py.

function library(name) {
  return valueIn(RULES.libraries.entries, name) ?? { modules: [name.replaceAll("-", "_")], aliases: [], builds_on: [] };
}

function normalized(name) {
  return name.toLowerCase().replace(/[-_.]+/g, "-");
}

function canonical(name) {
  return valueIn(RULES.libraries.canonical, name) ?? name;
}

function usualBuild(name) {
  return valueIn(RULES.libraries.builds, name) ?? name;
}

// Return a map of versions without local parts, in which any build of a library counts as it.
function withBuilds(versions) {
  const found = new Map([...versions].map(([name, version]) => [name, beforeFirst(version, "+")]));
  for (const [build, name] of Object.entries(RULES.libraries.builds)) {
    if (found.has(build) && !found.has(name)) found.set(name, found.get(build));
  }
  return found;
}

function offering(module) {
  while (module && !valueIn(RULES.libraries.offers, module)) [module] = splitLast(module, ".");
  return valueIn(RULES.libraries.offers, module) ?? [];
}

function writtenOut(name) {
  return name.replace(/^\w+(?=\.)/, (first) => valueIn(RULES.libraries.short_names, first) ?? first);
}

function asImported(module) {
  return RULES.libraries.renamed.reduce((name, [pattern, by]) => name.replace(regex(`^(?:${pattern})(?=\\.|$)`), by), module);
}

function isPublic(dotted) {
  return !dotted.includes("._") && !RULES.libraries.internal.some((prefix) => `${dotted}.`.startsWith(prefix));
}

function isMentioned(name, text) {
  const { modules, aliases, is_implied } = library(name);
  const forms = [...[name, ...modules].map(escaped), ...aliases.map((alias) => `\\b${escaped(alias)}\\.`)];
  return is_implied || regex(`(?i)${forms.join("|")}`).test(text);
}

// Return the library that a file outside site-packages belongs to, judging by its folders.
function libraryOfPath(path) {
  const folders = path.split("/").slice(0, -1);
  const entries = Object.values(RULES.libraries.entries);
  const cut = folders[0]?.includes("...") && entries.find((each) => each.inner_folder && each.inner_folder === folders[1]);
  if (cut) return cut.name;
  return folders.reduce((found, folder, at) => {
    if (RULES.libraries.BESIDE_A_LIBRARY.includes(folder)) return null;
    const owner = entries.findLast((each) => each.modules.includes(folder));
    const isCheckout = owner && [folder, owner.inner_folder].includes(folders[at + 1] ?? "");
    return owner && (!found || isCheckout || owner.builds_on.includes(found)) ? owner.name : found;
  }, null);
}
