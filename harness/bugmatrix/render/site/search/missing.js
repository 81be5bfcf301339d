// Answer a missing name, or say why no version is to blame, as in missing.py and callers.py.

function answerNames(paste) {
  const answers = new Map();
  for (const missing of missingNames(paste.text).slice(-RULES.missing.MOST_NAMES)) {
    const { type = "", frames = [] } = paste.errorAt(missing.position) ?? {};
    const history = !type.endsWith("Warning") && historyMeant(missing, frames, paste);
    if (history) cached(answers, String(history.name), () => answerName(missing, history, frames, paste.installed));
  }
  return [...answers.values()];
}

function answerName(missing, history, frames, versions) {
  const frame = callingFrame(frames, missing.kind === "keyword" ? history.package : "");
  const top = beforeFirst(missing.owner, ".");
  const isServed = asImported(missing.owner) !== missing.owner && canonical(top) !== history.package;
  const answer = {
    history,
    installed: versions.get(history.package),
    python: versions.get("python"),
    caller: callerOf(frame, history, versions),
    server: isServed ? normalized(top) : "",
  };
  return { ...answer, doubt: doubtOf(answer, missing, frames, frame) };
}

function doubtOf({ history, installed, python, server }, { kind, isShadowed }, frames, frame) {
  const hides = (each) => history.index.roots.some((root) => each.file === `${root}.py`) && !packageOf(each);
  if (isShadowed || frames.some(hides)) return "shadowed";
  if (!history.spans.length) return "never";
  if (installed && history.at(installed).presence === PRESENT) {
    return kind === "attribute" && history.at(installed).needsImport ? "submodule" : server ? "served" : "installed";
  }
  if (installed && !history.sideOf(installed)) return server ? "served" : "between";
  if (!mayBeLacking(history, python)) return kind === "attribute" && history.found.some((each) => each.needsImport) ? "submodule" : "always";
  return frame && packageOf(frame) === history.package && kind !== "member" ? "mixed" : null;
}

// Say whether a release that the user can have lacks just this name, and not its owner too.
function mayBeLacking({ index: { releases }, absent, found, last }, python) {
  const isKnown = python && releases.some((release) => runsOn(release, python));
  return absent.some((at) => found[at].hasOwner && (!isKnown || runsOn(releases[at], python) || at > last));
}

// Return the frame that used the name. The frames of `callee` are those of its decorators.
function callingFrame(frames, callee = "") {
  return frames.findLast((frame) => !RULES.callers.HOOKS.includes(frame.function) && (!callee || packageOf(frame) !== callee));
}

function packageOf({ module, isInstalled }) {
  if (!module) return null;
  const index = indexOffering(asImported(module));
  if (index && !isInstalled && !index.scope(module).some(Boolean)) return null; // the user's own folder
  return index?.package ?? offering(module)[0] ?? normalized(beforeFirst(module, "."));
}

function callerOf(frame, history, versions) {
  const name = frame && packageOf(frame);
  if (!name || name === history.package) return null;
  const [caller, index] = [{ package: name, module: frame.module }, indexOffering(asImported(frame.module))];
  const using = index ? releasesUsing(index, history) : [];
  const own = index && versions.has(name) ? index.position(versions.get(name)) : null;
  if (!using.includes(true) || (own !== null && !using[own])) return caller;
  const first = using.indexOf(true);
  const stopped = index.releases.find((release, at) => using[at] === false && at > using.lastIndexOf(true) && !release.is_yanked);
  return { ...caller, firstUsing: using.slice(0, first).includes(false) && index.releases[first].version, stoppedIn: stopped?.version };
}

// Say for each release whether its files use the name unguarded, or null if that is unknown.
function releasesUsing(index, { name, home, index: own }) {
  const ending = `.${new Name(name.path.slice(-1), name)}`;
  const isMeant = (use) =>
    [`${name}.`, `${name}(`].some((start) => `${use}.`.startsWith(start)) || (use.endsWith(ending) && home && indexOffering(use) === own);
  const found = index.scope(RULES.listing.USES).map((scope) => scope && [...scope.names.keys()].some(isMeant));
  return index.surveyed.map((at) => found[at] ?? null);
}
