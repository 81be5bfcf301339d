// The dialog of the cell that the address names.
"use strict";

const dialog = document.getElementById("cell");

function section(heading, ...children) {
  return [element("h3", {}, heading), ...children];
}

function commandToCopy(command) {
  const text = element("pre", { id: "command" }, command);
  const button = element("button", { id: "copy", "aria-live": "polite" }, "Copy");
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(command);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(text);
      button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    }
  });
  return element("div", { class: "copyable" }, text, button);
}

function describe(cell) {
  const isLocked = typeof cell.versions === "string";
  const versions = Object.entries(isLocked ? ENVIRONMENTS[cell.versions] : cell.versions);
  const verdict = cell.stale ? `stale (was ${cell.verdict})` : cell.verdict;
  const look = `cell ${cell.verdict} ${cell.stale ? "stale" : "measured"}`;
  const paragraph = (text) => element("p", {}, text);
  return [
    element("p", {}, element("span", { class: look }, verdict), " ", cell.where),
    ...(cell.stale ? [paragraph("The case has changed since, so this says nothing about it.")] : []),
    ...cell.outcomes.map((number) => element("pre", { tabindex: 0 }, DATA.outcomes[number])),
    ...section("Run it again", commandToCopy(cell.command)),
    ...(cell.notes.length ? section("What stood in", ...cell.notes.map(paragraph)) : []),
    ...(cell.workaround ? section("The workaround", paragraph(cell.workaround)) : []),
    ...section(
      isLocked ? "All versions" : "The main versions",
      element(
        "ul",
        { class: "versions" },
        ...versions.map(([name, number]) => element("li", {}, `${name} `, element("b", {}, number))),
      ),
    ),
  ];
}

function followAddress() {
  const name = readAddress().get("cell");
  if (!Object.hasOwn(DATA.cells, name)) return dialog.close();
  document.getElementById("cell-title").textContent = DATA.cells[name].title;
  document.getElementById("cell-body").replaceChildren(...describe(DATA.cells[name]));
  if (!dialog.open) dialog.showModal();
}

// Following the link would take the focus from it, and closing could not give it back.
addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#cell="]');
  if (link && !event.ctrlKey && !event.metaKey && !event.shiftKey) {
    event.preventDefault();
    history.pushState(null, "", link.hash);
    followAddress();
  } else if (event.target === dialog || event.target.id === "close") {
    dialog.close();
  }
});
dialog.addEventListener("close", () => dialog.open || writeAddress({}));
addEventListener("hashchange", followAddress);
followAddress();
