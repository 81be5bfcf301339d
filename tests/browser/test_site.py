"""The site in Chromium, opened from its files."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from bugmatrix.project import BUNDLED
from made_up import HOSTILE, write_case, write_project

PHONE = {"width": 360, "height": 740}


def bugmatrix(root, *arguments):
    command = [sys.executable, "-m", "bugmatrix", *map(str, arguments)]
    return subprocess.run(command, cwd=root, check=True, capture_output=True).stdout


@pytest.fixture(scope="module")
def made_up(tmp_path_factory):
    write_project(root := tmp_path_factory.mktemp("made up"))
    bugmatrix(root, "report")
    return root / "site"


@pytest.fixture(scope="module")
def bundled(tmp_path_factory):
    bugmatrix(BUNDLED, "report", "--out", site := tmp_path_factory.mktemp("bundled"))
    return site


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert program, "Install Chromium, or name it in CHROMIUM."
    with sync_playwright() as playwright:
        rules = "--host-resolver-rules=MAP * ~NOTFOUND"
        yield playwright.chromium.launch(executable_path=program, args=[rules])


@pytest.fixture
def visit(browser):
    """It also fails a test in which a page has an error, or asks for anything but a file."""
    context, troubles = browser.new_context(viewport={"width": 1280, "height": 720}), []
    page = context.new_page()
    page.on("pageerror", troubles.append)
    page.on("console", lambda said: said.type == "error" and troubles.append(said.text))
    page.on("request", lambda asked: asked.url.startswith("file:") or troubles.append(asked.url))

    def visit(file: Path, fragment=""):
        page.goto(f"{file.as_uri()}{fragment}")
        return page

    yield visit
    context.close()
    assert not troubles


def shown(page):
    return page.locator(".row:not([hidden]) .name small").all_text_contents()


def test_search_by_words(visit, made_up):
    page = visit(made_up / "index.html")
    page.keyboard.press("/")
    page.keyboard.type("AXIS spinning")
    assert shown(page) == ["regression"]
    page.keyboard.type(" nothing")
    expect(page.locator("#nothing")).to_be_visible()
    page.get_by_text("Show all").click()
    expect(page.locator("#count")).to_have_text("7 cases")


@pytest.mark.parametrize(
    ("pasted", "case"),
    [
        (
            'Traceback (most recent call last):\n  File "/srv/a/train.py", line 9, in <module>\n'
            "ValueError: vmap in_axes specification must be a tree prefix of the corresponding\n"
            "value, got specification (0, None) for value tree PyTreeDef((*, *, *)).",
            "vmap_namedtuple_in_axes",
        ),
        ("NameError: unbound axis name: Embedding_32000_512.", "layer_as_axis_of_mean"),
    ],
)
def test_search_by_a_pasted_error(visit, bundled, pasted, case):
    page = visit(bundled / "index.html")
    page.get_by_label("Search").fill(pasted)
    assert case in shown(page)
    assert len(shown(page)) <= 2


@pytest.mark.parametrize(
    ("label", "value", "cases"),
    [
        ("Has the bug in", "widget 1.3", ["compiled", "lasting", "regression", "sparse"]),
        ("Symptom", "wrong_value", ["lasting"]),
        ("Backend", "tpu-compile", ["compiled"]),
        ("Still open", True, ["lasting", "outdated"]),
    ],
)
def test_a_filter_lives_in_the_address(visit, made_up, label, value, cases):
    page = visit(made_up / "index.html")
    field = page.locator("label", has_text=label).locator("input, select")
    field.check() if value is True else field.select_option(value)
    assert shown(page) == cases
    page.reload()
    assert shown(page) == cases


def test_filters_add_up_and_one_that_is_unknown_fits_nothing(visit, bundled):
    cases = shown(visit(bundled / "index.html", "#package=trax&open=1&symptom=wrong_value"))
    assert cases == ["attention_mask_misses_first_token", "cross_entropy_of_raw_logits"]
    page = visit(bundled / "index.html", "#version=jax+99")
    expect(page.locator("#nothing")).to_be_visible()


def test_a_cell_opens_and_closes_by_keyboard(visit, bundled):
    page = visit(bundled / "cases" / "grad_has_aux_bare_scalar.html")
    cell = page.get_by_label("jax 0.1.59: reproduces", exact=True)
    cell.focus()
    page.keyboard.press("Enter")
    for text in ("TypeError: iteration over a 0-d array", "through an adapter", "scipy 1."):
        expect(page.get_by_role("dialog")).to_contain_text(text)
    expect(page.locator("#command")).to_contain_text(
        "run grad_has_aux_bare_scalar --with jax==0.1.59"
    )
    page.locator("#copy").press("Enter")
    expect(page.locator("#copy")).to_have_text("Copied")
    address = page.url
    page.keyboard.press("Escape")
    expect(cell).to_be_focused()
    page.goto("about:blank")
    page.goto(address)
    expect(page.locator("#cell-title")).to_have_text("jax 0.1.59")


def test_a_transition_marks_the_words_that_changed(visit, made_up):
    reworded = visit(made_up / "cases" / "regression.html").locator(".is-reworded")
    assert [each.strip() for each in reworded.locator("del, ins").all_text_contents()] == [
        "shape",
        "an array of",
    ]


@pytest.mark.parametrize(
    ("package", "old", "new"),
    [("jax", "0.4.30", "0.5.3"), ("jax", "0.12.1", "0.2.21"), ("flax", "0.7.4", "0.12.12")],
)
def test_a_comparison_says_what_diff_says(visit, bundled, package, old, new):
    page = visit(bundled / "compare.html")
    for name, value in {"package": package, "from": old, "to": new}.items():
        page.locator(f"select[name={name}]").select_option(value)
    page.reload()
    expect(page.locator("#sentence")).to_contain_text(f"Going from {package} {old} to {new} fixes")
    said = json.loads(bugmatrix(BUNDLED, "diff", package, old, new, "--json"))
    assert said["fixes"]
    for effect in ("fixes", "brings", "changes", "keeps", "undecided"):
        listed = page.locator(f"#{effect} li .name small").all_text_contents()
        assert listed == [each["case"] for each in said[effect]]


def test_a_comparison_takes_a_check_with_no_name_for_any_check(visit, tmp_path):
    write_case(tmp_path, "checked", "wab", keys="wrong_value = true")
    bugmatrix(tmp_path, "report")
    for old, effect in (("1.0", "keeps"), ("1.1", "changes")):
        page = visit(tmp_path / "site/compare.html", f"#package=widget&from={old}&to=1.2")
        expect(page.locator(f"#{effect} li")).to_have_count(1)


def test_a_strangers_text_stays_text(visit, made_up):
    text = HOSTILE.partition(" `")[0]
    page = visit(made_up / "index.html")
    page.get_by_role("link", name="onerror").click()
    page.get_by_label("widget 1.1: reproduces", exact=True).click()
    for part in ("h1", ".cause", ".code >> nth=1", ".new >> nth=0", "dialog"):
        expect(page.locator(part)).to_contain_text(text)
    assert not page.locator("img, a[href^=javascript]").count()
    page = visit(made_up / "compare.html", "#package=widget&from=1.1&to=1.2")
    expect(page.locator("#changes")).to_contain_text(f"ValueError: bad axis {text}")
    assert not page.locator("img").count()


def test_no_state_of_a_strip_depends_on_its_colour(visit, made_up):
    page = visit(made_up / "index.html")
    page.add_style_tag(content="* { --c: black !important; }")
    looks = [each.screenshot() for each in page.locator(".key .strip").all()]
    assert len(set(looks)) == len(looks) == 11


@pytest.mark.parametrize("size", [PHONE, {"width": 1280, "height": 720}])
def test_each_grid_fits_on_a_screen_and_its_cells_open(visit, bundled, size):
    page = visit(bundled / "grids.html")
    page.set_viewport_size(size)
    boxes = [table.bounding_box() for table in page.locator("table").all()]
    assert len(boxes) == 2
    assert all(b["x"] + b["width"] <= size["width"] and b["height"] < size["height"] for b in boxes)
    page.get_by_label("flax 0.8.5, jax 0.6.2: fails").click()
    expect(page.get_by_role("dialog")).to_contain_text("Traceback")


@pytest.mark.parametrize("name", ["index", "compare", "cases/layer_as_axis_of_mean"])
def test_a_page_fits_a_phone_in_light_and_dark(visit, bundled, name):
    page = visit(bundled / f"{name}.html")
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light
