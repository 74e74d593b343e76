"""Uses a page in Chromium as a reader would, and prints what it saw as JSON."""

import json
import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright


def texts(page, selector):
    return page.locator(selector).all_inner_texts()


def tab_to(page, selector):
    for _ in range(200):
        page.keyboard.press("Tab")
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    raise SystemExit(f"the keyboard does not reach {selector}")


def use_kernels(page):
    names = "#kernels tbody tr > td:first-child"
    seen = {"at_first": texts(page, names)}
    tab_to(page, "#kernels th:nth-child(4) button")
    for turn in ("by_count", "reversed"):
        page.keyboard.press("Enter")
        seen[turn] = texts(page, names)
    seen["histograms"] = page.locator("#kernels td svg").count()
    tab_to(page, "#kernels summary")
    page.keyboard.press("Enter")
    seen["opened"] = page.locator("#kernels details[open]").inner_text()
    return seen


def use_flame_graph(page):
    frames = ".flame button:visible"
    seen = {"at_first": texts(page, frames)}
    tab_to(page, ".flame button")
    for key in ["ArrowDown"] * 12 + ["Enter"]:
        page.keyboard.press(key)
    seen["zoomed"] = texts(page, frames)
    page.keyboard.press("Escape")
    seen["left"] = texts(page, frames)
    return seen


def brightness(page, scheme):
    page.emulate_media(color_scheme=scheme)
    return page.evaluate("""() => ["backgroundColor", "color"].map(
        (name) => Math.max(...getComputedStyle(document.body)[name].match(/\\d+/g).slice(0, 3)))""")


with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(offline=True)
    troubles, requests = [], []
    page.on("console", lambda message: troubles.append(message.text))
    page.on("pageerror", lambda error: troubles.append(str(error)))
    page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(Path(sys.argv[1]).resolve().as_uri())
    sections = {
        section.get_attribute("id"): section.inner_text()
        for section in page.locator("section").all()
    }
    seen = {
        "header": page.inner_text("header"),
        "sections": sections,
        "pictures": page.locator("#over-time svg").count(),
        "foreign": page.locator("img, iframe, blink, marquee").count(),
        "kernels": page.locator("#kernels summary").count() and use_kernels(page),
        "flame": page.locator(".flame").count() and use_flame_graph(page),
        "light": brightness(page, "light"),
        "dark": brightness(page, "dark"),
        "troubles": troubles,
        "requests": len(requests),
    }
    print(json.dumps(seen))
