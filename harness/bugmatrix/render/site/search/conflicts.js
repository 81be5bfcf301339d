// Versions that refuse each other or can't be installed, as in matching/ and render/conflicts.py.

function cardsOfConflicts(paste) {
  const fatal = paste.errors.filter((error) => !error.type.endsWith("Warning")).slice(-RULES.conflicts.MOST_ERRORS);
  const said = refusalsIn(paste.text).filter((each) => !(each.isWarning && fatal.length)).map((each) => placed(each, fatal));
  const failing = fatal
    .flatMap((error) => (error.frames.at(-1)?.module ? error.frames : []))
    .filter((frame) => frame.function === "<module>")
    .map(packageOf);
  const isSaid = (each) => said.some((other) => other.package === each.package && other.dependency === each.dependency);
  const shown = failing.some(Boolean) ? refusalsAmong(paste.installed).filter((each) => failing.includes(each.package) && !isSaid(each)) : [];
  return [
    ...[...said, ...shown].map((refusal) => cardOfRefusal(refusal, paste.installed)),
    ...notFoundIn(paste.text).map((missing) => cardOfNotFound(missing, paste.installed.get("python"))).filter(Boolean),
  ];
}

// Name the refusing package by the frames, where the message doesn't.
function placed(refusal, errors) {
  if (refusal.package) return refusal;
  const near = sortedBy(errors, (error) => Math.abs(error.position - refusal.position)).slice(0, 2);
  const packages = near.flatMap((error) => error.frames.toReversed().map(packageOf));
  return { ...refusal, package: packages.find((name) => name && name !== refusal.dependency) ?? "" };
}

function cardOfRefusal(refusal, versions) {
  const { package: name, dependency, limit, version = versions.get(name), found = versions.get(dependency) } = refusal;
  const working = workingCombination({ ...refusal, version, found });
  const limitOf = (other) => limitsOf(other, versions)[dependency] ?? "";
  const opposing = !working && installedIndexed(versions).find((other) => exclude(limitOf(other), limit));
  const who = [name, version].filter(Boolean).join(" ") || "A compiled or generated module";
  const but = ` But ${opposing} ${versions.get(opposing)} needs ${dependency}${opposing && limitOf(opposing)}, so one of the two has to change as well.`;
  const headline = `${who} needs ${dependency}${limit}${found ? `, not ${found}` : ""}.${opposing ? but : ""}`;
  return working ? cardOfCombination(headline, working, [name, dependency]) : { headline, install: [dependency + limit], facts: [] };
}

function cardOfCombination(headline, combination, packages) {
  return { headline, install: packages.map((name) => `${name}==${combination.pins[name]}`), facts: [importedWith(combination)] };
}

// Return what each release of a package was imported with, if PyPI still has all of that.
function combinationsOf(name) {
  return (indexOf(name)?.releases ?? []).map((release) => release.combination).filter((each) => each && !each.needs_conda);
}

// Choose versions that keep the user's release of the package, or else of its dependency.
function workingCombination({ package: name, version, dependency, limit, found }) {
  const known = combinationsOf(name).filter((each) => each.pins[dependency]);
  const fitting = known.filter((each) => admits(limit, each.pins[dependency]));
  const kept = combinationHaving(fitting, name, version) ?? combinationHaving(known, dependency, found);
  if (kept || name !== "jax" || dependency !== "jaxlib") return kept;
  return (fitting.length ? fitting : known).find((each) => compareVersions(each.pins.jax, version ?? found ?? "0") >= 0);
}

function combinationHaving(known, name, version) {
  if (!version) return undefined;
  const same = known.findLast((each) => !compareVersions(each.pins[name], version));
  return same ?? known.findLast((each) => library(name).is_indexed_by_minor && minorOf(each.pins[name]) === minorOf(version));
}

function cardOfNotFound({ package: name, version, limit, hasOthers }, python) {
  const [index, { withdrawn, kept }] = [indexOf(name), RULES.jaxlib];
  if (!index) return null;
  const wasWithdrawn = (each) => name === "jaxlib" && withdrawn.some((range) => admits(range, each));
  const isOffPypi = (each) => wasWithdrawn(each) && !kept.includes(each);
  if (limit) {
    const isLeft = index.releases.some((each) => admits(limit, each.version) && !isOffPypi(each.version));
    return name === "jaxlib" && !isLeft && !withdrawn.every((range) => exclude(limit, range)) ? cardOfWithdrawn(limit) : null;
  }
  const release = version ? index.releases[index.position(version)] : index.newest;
  if (version && (release ? isOffPypi(version) : wasWithdrawn(version))) return cardOfWithdrawn(version);
  const isPythonToBlame = () => (python ? !(version ? [release] : index.releases).some((each) => runsOn(each, python)) : hasOthers && version);
  if (!release?.pythons || !isPythonToBlame()) return null;
  const [first, last] = release.pythons.split("-");
  const [major, minor] = releaseOf(last);
  const rest = python ? `, and not for ${python}.` : ". If yours is among those, it has none for your platform.";
  return {
    headline: `${name} ${release.version} has files for Python ${first} to ${last}${rest}`,
    install: [],
    facts: [["Use", `python>=${first},<${major}.${minor + 1}`]],
  };
}

function cardOfWithdrawn(asked) {
  const headline = `PyPI has deleted jaxlib ${asked}. Google's archive has it, and conda-forge has some releases of that time.`;
  return cardOfCombination(headline, combinationsOf("jax")[0], ["jax", "jaxlib"]);
}
