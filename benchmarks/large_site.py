"""Time the site of 1,000 cases on 50 releases: its build, and how its overview responds.

Usage: python benchmarks/large_site.py      (needs bugmatrix[browser], and Chromium on the PATH)
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from corpora import write_made_up_project
from timing import spread

# From the event to the end of the frame that shows its result.
_RESPOND = """async ([name, value]) => {
  const field = document.getElementById("filters").elements[name];
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const start = performance.now();
  field[field.type === "checkbox" ? "checked" : "value"] = value;
  field.dispatchEvent(new Event("input", { bubbles: true }));
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - start;
}"""
_PASTED = '  File "train.py", line 3, in step\n' * 200 + "TypeError: iteration over a 0-d array"
_ACTIONS = {
    "search a word": ("q", "sharded"),
    "paste a traceback": ("q", _PASTED),
    "choose a version": ("version", "jax 0.5.0"),
    "choose a symptom": ("symptom", "wrong_value"),
    "still open": ("open", "1"),
}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_made_up_project(Path(folder), cases=1000, releases=50)
        builds = []
        for _ in range(3):
            shutil.rmtree(Path(folder, "site"), ignore_errors=True)
            start = time.monotonic()
            subprocess.run([sys.executable, "-m", "bugmatrix", "report"], cwd=folder, check=True)
            builds.append(time.monotonic() - start)
        _print("build", builds, "s")
        _respond(Path(folder, "site", "index.html"))


def _respond(index: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--host-resolver-rules=MAP * ~NOTFOUND"],
        )
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        start = time.monotonic()
        page.goto(index.as_uri())
        _print("load", [time.monotonic() - start], "s")
        for action, (name, value) in _ACTIONS.items():
            times = [[page.evaluate(_RESPOND, [name, v]) for v in (value, "")] for _ in range(7)]
            _print(action, [there for there, _ in times], "ms")
            _print("  and undo it", [back for _, back in times], "ms")


def _print(name: str, values: list[float], unit: str) -> None:
    print(f"{name:<20}{spread(values, unit)}")


if __name__ == "__main__":
    main()
