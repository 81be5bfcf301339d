// The dialog of the cell that the address names.
"use strict";

const dialog = document.getElementById("cell");

function section(heading, ...children) {
  return [element("h3", {}, heading), ...children];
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
  dialog.scrollTop = 0;
}

// A selection that is dragged out of the dialog also ends in a click on its backdrop.
let pressed;
addEventListener("pointerdown", (event) => (pressed = event.target));
// Following the link would take the focus from it, and put each cell into the browser's history.
addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#cell="]');
  if (link && !event.ctrlKey && !event.metaKey && !event.shiftKey) {
    event.preventDefault();
    amendAddress({ cell: new URLSearchParams(link.hash.slice(1)).get("cell") });
    followAddress();
  } else if ((event.target === dialog && pressed === dialog) || event.target.id === "close") {
    dialog.close();
  }
});
dialog.addEventListener("close", () => dialog.open || amendAddress({ cell: "" }));
addEventListener("hashchange", followAddress);
followAddress();
