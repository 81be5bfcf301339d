// The one search. It tells what was typed, and answers as `bugmatrix api` or `lookup` would.
//
// An answer has a `headline`, `cards` and `notes`. Its `cases` map the page of each case that fits
// to the evidence, or are null if any may. Each of those also has to have its `words`.

const CRASH = /segmentation fault|segfault|core dumped|\bsig(?:segv|abrt|ill|bus|fpe)\b|fatal python error/i;

function answerTo(typed) {
  const paste = new Paste(typed);
  const answer = answerToName(paste.text.trim()) ?? answerToError(paste) ?? answerToVersions(paste.text) ?? answerToWords(paste.text);
  const cards = sortedBy(answer.cards ?? [], (card) => !card.install.length);
  return { headline: "", notes: [], cases: null, words: [], ...answer, cards };
}

function answerToName(text) {
  const name = text.length < 400 && text.includes(".") && Name.parse(writtenOut(text));
  const history = name && historyOf(name);
  return history ? { cards: [cardOfName(history)], words: [plainly(name.keyword || name.path.at(-1))] } : null;
}

function answerToError(paste) {
  const known = part(DATA.parts.errors);
  const [matches, names, conflicts] = [findMatches(paste, known), answerNames(paste), cardsOfConflicts(paste)];
  const [answers, notes] = [names.filter((each) => !each.doubt), names.filter((each) => each.doubt).map(doubtWords)];
  const counts = Object.entries({ "missing name": answers.length, conflict: conflicts.length, "known case": matches.length });
  const fitting = counts.filter(([, number]) => number).map(([noun, number]) => counted(number, noun));
  const isError = paste.errors.length && /\s/.test(paste.text.trim()) && !CRASH.test(paste.text);
  if (!fitting.length && !notes.length && !isError) return null;
  const bugs = known.cases.filter((each) => !each.grid).length;
  return {
    headline: fitting.length ? `It fits ${listing(fitting)}.` : `None of the ${bugs} known cases fits.`,
    cards: [...answers.map(cardOfMissingName), ...conflicts, ...matches.map((match) => cardOfMatch(match, known.remedies))],
    notes,
    cases: new Map(matches.map((match) => [match.case.page, ""])),
  };
}

function cardOfMatch({ known, case: found, error, framesAgree }, remedies) {
  const { install, cells } = remedies[known.remedy];
  const said = [error.type, error.message.replace(/\s+/g, " ").slice(0, 200)].filter(Boolean).join(": ");
  const cautions = [!known.is_symptom && RULES.labels.NOT_AS_REPORTED, !framesAgree && RULES.labels.BY_MESSAGE_ALONE].filter(Boolean);
  return { case: found, headline: found.title, install, cautions, cells, facts: [["Your error", said], ...found.facts] };
}

function answerToVersions(text) {
  const { versions, leftOut } = environmentIn(text);
  const { tracked } = RULES.libraries;
  if (CRASH.test(text) && text.includes("\n")) return null;
  if (![...versions.keys()].some((name) => tracked.includes(name) || valueIn(DATA.releases, name))) {
    const isList = leftOut.length && /[<>~^=@]/.test(text);
    return isList ? { headline: `It has no exact version of ${listing(leftOut)}. ${RULES.installed.HINT}`, cases: new Map() } : null;
  }
  const { cases, points, ranges } = part(DATA.parts.cells);
  const found = cases.map((each) => ({ ...each, evidence: exposureOf(each, points, versions) })).filter((each) => each.evidence);
  const sure = found.filter((each) => each.evidence !== "undecided");
  const mistakes = sure.filter((each) => each.mistake).length;
  const names = [...tracked, "python"].filter((name) => versions.has(name)).map((name) => `${name} ${versions.get(name)}`);
  const conflicts = refusalsAmong(versions).map((refusal) => cardOfRefusal(refusal, versions));
  const sentences = [
    `${counted(sure.length - mistakes, "known bug")} in ${listing(names) || "these versions"}.`,
    mistakes && `Also ${counted(mistakes, "known mistake")} in calling code.`,
    leftOut.length && `Left out, with no exact version: ${listing(leftOut)}.`,
    found.length > sure.length && `For ${found.length - sure.length}, the records can't tell.`,
    conflicts.length && `They have ${counted(conflicts.length, "conflict")}.`,
  ];
  const fitting = cardsOfRanges(ranges, versions);
  const rest = text.trim().includes("\n") ? "" : text.replace(/[\w.\[\]-]+[ =:]+v?\d+\.\S+|\b(?:and|with|in|on)\b|,/gi, " ");
  return {
    headline: sentences.filter(Boolean).join(" "),
    cards: [...conflicts, ...fitting],
    notes: fitting.length ? [RULES.working_ranges.INFERRED] : [],
    cases: new Map(sure.map((each) => [each.page, each.evidence])),
    undecided: found.filter((each) => each.evidence === "undecided").map((each) => each.page),
    words: /\d\.\d/.test(rest) ? [] : answerToWords(rest).words,
  };
}

function answerToWords(text) {
  if (CRASH.test(text)) return { headline: "A crash has no message to tell it by, so these are all that are known.", words: ["segfault"] };
  return { words: distinct(plainly(text).split(" ")).filter(Boolean) };
}
