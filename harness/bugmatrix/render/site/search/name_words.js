// The answers about names, in the words of render/names.py and render/missing.py.

// Return the card of a name that was asked for, as `bugmatrix api` does.
function cardOfName(history) {
  const [requirement, suggestion] = [history.requirement(), history.spans.length ? null : nearestName(history)];
  const isLimited = requirement && requirement !== history.package;
  return {
    history,
    headline: nameHeadline(history),
    install: isLimited ? [requirement] : [],
    facts: [...(suggestion ? [["Did you mean", suggestion]] : []), ...nameFacts(history), ...(isLimited ? obstacles(history, requirement) : [])],
  };
}

function cardOfMissingName({ history, installed, python, caller }) {
  const [requirement, side] = [history.requirement(installed), installed && history.sideOf(installed)];
  const facts = nameFacts(history);
  if (side) facts.push(["Yours", `${history.package} ${installed} is ${side} for it.`]);
  facts.push(...obstacles(history, requirement, python));
  if (caller) facts.push(...callerFacts(caller, history.removedIn && side !== "too old"));
  if (!side) facts.push(["If that fails", "Reinstall it, and check that no file of yours hides it."]);
  return { history, installed, headline: nameHeadline(history), install: [requirement], facts };
}

function callerFacts({ package: name, module, firstUsing, stoppedIn }, isRemoved) {
  const said = `${name}, in ${module}.`;
  if (!(isRemoved ? stoppedIn : firstUsing)) return [["Called by", said]];
  return [
    ["Called by", isRemoved ? `${said} It no longer uses the name from ${stoppedIn}.` : `${said} It uses the name from ${firstUsing}.`],
    ["Or install", pipInstall([isRemoved ? `${name}>=${stoppedIn}` : `${name}<${firstUsing}`])],
  ];
}

function nameHeadline(history) {
  const { name, package: owner, index } = history;
  if (!history.spans.length) {
    return history.absent.length < index.surveyed.filter((at) => at !== null).length
      ? `No release of ${owner} is known to have ${name}. For some the index can't tell.`
      : `No release of ${owner} up to ${index.newest.version} has ${name}.`;
  }
  const said = `${name} is in ${owner} ${listing(history.spans.map((span) => distinct(span).map((at) => history.version(at)).join(" to ")))}`;
  if (history.removedIn) return `${said}, and gone from ${history.removedIn}.`;
  return history.at(index.newest.version).presence === PRESENT ? `${said}, the newest in the index.` : `${said}. For later releases the index can't tell.`;
}

function nameFacts(history) {
  const { deprecatedIn, replacement, inferredEnds } = history;
  const doubts = [
    history.isRead && "A release at one end can't run, and was read from its files.",
    inferredEnds.length && `Inferred from the same minor version: ${listing(inferredEnds)}.`,
  ];
  return [
    ["Deprecated", deprecatedIn && `from ${deprecatedIn}`],
    ["Use instead", replacement],
    ["Import", history.found[history.last]?.needsImport && `It is a submodule, and needs \`import ${history.name}\`.`],
    ["Evidence", doubts.filter(Boolean).join(" ")],
  ].filter(([, text]) => text);
}

// Return the lines on what may stand in the way of installing a requirement.
function obstacles({ package: name, index: { releases }, present }, requirement, python) {
  const fits = (release) => admits(requirement.slice(name.length), release.version);
  const [fitting, lines] = [releases.filter(fits), []];
  const { version, pythons } = fitting.at(-1);
  if (python && pythons && !fitting.some((release) => runsOn(release, python))) {
    lines.push(["Python", `None of those is for Python ${python}. ${version} is for ${pythons.replace("-", " to ")}.`]);
  }
  if (!requirement.includes("<")) return lines;
  const tested = present.map((at) => releases[at]).findLast((release) => fits(release) && release.combination)?.combination;
  if (tested) lines.push(importedWith(tested));
  if (tested ? tested.needs_conda : name === "jax") {
    lines.push(["jaxlib", "PyPI has deleted the jaxlib of that time. conda-forge and Google's archive have some."]);
  }
  return lines;
}

function importedWith({ pins, python }) {
  return ["Imported with", `${Object.entries(pins).map((pin) => pin.join("==")).join(" ")}, on Python ${python}`];
}

// Say why a missing name gets no advice on versions.
function doubtWords({ history, installed, server, doubt }) {
  const { name, package: owner, index } = history;
  const look = `Look for a file or folder of yours that hides ${owner}, or install it again.`;
  const fitting = installed && server && index.releases[index.surveyOf(installed)]?.ran_with?.[server];
  return {
    shadowed: `The error shows that ${owner} is hidden, or imported in a circle. ${look}`,
    never: `${nameHeadline(history)} Check its spelling and its module.`,
    installed: `${owner} ${installed} has ${name}, so no version is the cause. ${look}`,
    between: `The releases on both sides of ${owner} ${installed} have ${name}. ${look}`,
    served: `${owner} ${installed} takes ${name} from ${server}, so your ${server} doesn't fit it. Install ${fitting ? `${server}==${fitting}` : "one that does"}.`,
    submodule: `${name} is a submodule. Write \`import ${name}\` first.`,
    mixed: `${owner} itself asks for ${name}, so files of two releases may be mixed. Uninstall it, and install it again.`,
    always: `No release of ${owner} that you can have is known to lack just ${name}. ${look}`,
  }[doubt];
}
