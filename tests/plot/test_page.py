"""Tests of the HTML page, in headless Chromium."""

import itertools
import shutil

import numpy as np
import pytest
lazy from playwright.sync_api import sync_playwright

from minent import KeyedVectors, plot

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = [pytest.mark.unsanitized, pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")]

SPECIAL_LABELS = [
    "</script><img src=x onerror=alert(1)>",
    "<!--<script>",
    "<b>x</b>",
    "$x$",
    "=1+1",
    "北京",
    "{{plotly}}",
]
KEYS = SPECIAL_LABELS + [f"word{i}" for i in range(2993)]
VECTORS = np.random.default_rng(0).normal(size=(3000, 6))


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        flags = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@pytest.fixture(scope="module")
def point_map():
    return plot.Map(
        KeyedVectors.from_arrays(KEYS, VECTORS), classes=SPECIAL_LABELS[:3] * 1000, title="<i>t</i>"
    )


@pytest.fixture
def page(browser, point_map, tmp_path):
    point_map.save(path := tmp_path / "map.html")
    page, errors = browser.new_page(offline=True), []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", errors.append)
    page.on("request", lambda request: request.url != path.as_uri() and errors.append(request.url))
    page.goto(path.as_uri())
    page.wait_for_selector("body[data-ready]", state="attached")
    yield page
    page.close()
    assert errors == []


def get_pixel_position(page, point):
    return page.evaluate("point => createProjection().map(project => project(point))", point)


def test_search_centers_key_and_escapes_markup(page):
    assert page.title() == page.inner_text("h1") == "<i>t</i>"
    assert page.locator(".no-webgl").count() == 0
    for key in [*SPECIAL_LABELS, "word29"]:
        page.fill("#search", key.upper())
        page.press("#search", "Enter")
        assert page.text_content("#selected") == key
        page.wait_for_function("Math.abs(createProjection()[1](state.selected) - innerHeight / 2) < 1")
    assert page.locator("aside b, aside img, h1 i").count() == 0
    page.fill("#search", "no such key")
    assert page.inner_text("#matches") == "No match"


def test_click_lists_and_highlights_exact_neighbors(page):
    point = next(box["point"] for box in page.evaluate("state.boxes") if 400 < box["x"] < 1000)
    page.mouse.click(*get_pixel_position(page, point))
    assert page.text_content("#selected") == KEYS[point]
    normalized = VECTORS / np.linalg.norm(VECTORS, axis=1, keepdims=True)
    nearest = np.argsort(-normalized @ normalized[point])[1:11]
    assert page.locator("#neighbors span").all_text_contents() == [KEYS[row] for row in nearest]
    highlighted = {box["point"] for box in page.evaluate("state.boxes") if box.get("bold")}
    assert point in highlighted < {point, *nearest, -1}
    page.keyboard.press("Escape")
    assert page.is_hidden("#selection")


def test_zoom_reveals_rarer_labels_without_overlap(page):
    before, width = page.evaluate("state.boxes"), page.evaluate("state.view[1] - state.view[0]")
    assert before[0]["point"] == 0
    page.mouse.move(780, 360)
    page.mouse.wheel(0, -400)
    page.wait_for_function(f"state.view[1] - state.view[0] < {0.95 * width}")
    page.wait_for_timeout(300)  # plotly completes a scroll zoom after a delay.
    page.click("#zoom-in")
    page.wait_for_function(f"state.view[1] - state.view[0] < {0.5 * width}")
    after = page.evaluate("state.boxes")
    assert np.median([box["point"] for box in after]) > np.median([box["point"] for box in before])
    for a, b in itertools.chain(*(itertools.combinations(boxes, 2) for boxes in (before, after))):
        assert abs(a["y"] - b["y"]) >= 14 or a["x"] + a["width"] <= b["x"] or b["x"] + b["width"] <= a["x"]


def test_drag_pans_labels_and_legend_filters_classes(page):
    x, y = get_pixel_position(page, 0)
    page.mouse.move(700, 300)
    page.mouse.down()
    page.mouse.move(760, 340, steps=3)
    assert get_pixel_position(page, 0) == pytest.approx([x + 60, y + 40], abs=1)
    page.mouse.up()
    assert page.is_hidden("#selection")
    page.click("#legend button >> nth=0")
    page.wait_for_function("state.boxes.every(box => legendIndices[box.point] === 0)")


def test_notebook_iframe_renders_page(browser, point_map):
    page = browser.new_page(offline=True)
    page.set_content(point_map._repr_html_())
    page.frames[1].wait_for_selector("body[data-ready]", state="attached")
    assert page.frames[1].inner_text("#count") == "3,000 points"
    page.close()
