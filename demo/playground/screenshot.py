"""Writes the README's picture of the playground."""

from demo.playground import shop
from harness import browser, ui
from harness.paths import ROOT

with shop.start() as started, ui.start(started.environment) as served, browser.start() as chromium:
    page = chromium.new_page(viewport={"width": 1280, "height": 720})
    page.goto(served.link)
    page.get_by_text("KeyError").wait_for()
    page.screenshot(path=ROOT / "docs" / "overview.png")
