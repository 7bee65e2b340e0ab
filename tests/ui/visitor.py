"""A person at a browser, on whose every page axe is run."""

import os
from pathlib import Path

from playwright.sync_api import expect

from harness.paths import ROOT

AXE = ROOT / ".tools" / "axe" / "node_modules" / "axe-core" / "axe.min.js"
expect.set_options(timeout=25_000)


class Visitor:
    def __init__(self, context, served):
        self.context, self.served = context, served
        self.addresses, self.complaints = [], []
        context.set_default_timeout(25_000)
        context.on("request", lambda request: self.addresses.append(request.url))
        context.on("weberror", lambda error: self.complaints.append(error.error))
        context.on("dialog", lambda dialog: self.complaints.append(dialog.message))
        context.on("console", self._note_refusal)
        self.page = context.new_page()
        self.page.goto(served.link)

    def _note_refusal(self, message):
        # axe reads the style sheet in ways that the policy refuses, so it is asked not to.
        if "Content Security Policy" in message.text:
            self.complaints.append(message.text)

    def follow(self, name):
        self.page.get_by_role("link", name=name).first.click()

    def press(self, name):
        self.page.get_by_role("button", name=name).first.click()

    def sees(self, text, within="main"):
        expect(self.page.locator(within)).to_contain_text(text)

    def check(self, name):
        """In light and dark, and wide and narrow. SCREENSHOTS names a folder for their pictures."""
        page = self.page
        page.wait_for_load_state()
        page.evaluate(AXE.read_text())
        for scheme, width in [("dark", 360), ("light", 1280)]:
            page.emulate_media(color_scheme=scheme)
            page.set_viewport_size({"width": width, "height": 800})
            if folder := os.environ.get("SCREENSHOTS"):
                page.screenshot(path=Path(folder) / f"{name}-{scheme}.png", full_page=True)
            found = page.evaluate("axe.run({preload: false, resultTypes: ['violations']})")
            violations = [
                (it["impact"], it["id"], [node["html"][:200] for node in it["nodes"][:3]])
                for it in found["violations"]
            ]
            assert not violations, f"{name}, {scheme}"
            assert len(found["passes"]) > 10
            assert page.evaluate("document.documentElement.scrollWidth") <= width, name
