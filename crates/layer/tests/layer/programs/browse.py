"""Uses a page in Chromium as a reader would, and prints what it saw as JSON.

The arguments are the page, and the names of the JOBS to do on it.
"""

import json
import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright


def texts(page, selector):
    return page.locator(selector).all_inner_texts()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def tab_to(page, selector, key="Tab"):
    for _ in range(200):
        page.keyboard.press(key)
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    raise SystemExit(f"the keyboard does not reach {selector}")


def is_in_sight(page, selector):
    """Whether nothing covers or clips the element's start."""
    return page.locator(selector).first.evaluate("""(element) => {
        const box = element.getBoundingClientRect();
        return element.contains(document.elementFromPoint(box.left + 4, box.top + box.height / 2));
    }""")


def settle(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done))))")


def order(page, section):
    return {
        "names": texts(page, f"{section} tbody tr:visible > td:first-child"),
        "words": page.inner_text(f"{section} .order"),
        "marked": texts(page, f"{section} th[aria-sort]"),
    }


def sort_by(page, section, column):
    """Sorts both ways, and goes back to the first order."""
    seen = {"at_first": order(page, section)}
    tab_to(page, f"{section} th:nth-child({column}) button")
    for turn in ("sorted", "reversed"):
        press(page, "Enter")
        seen[turn] = order(page, section)
    tab_to(page, f"{section} .link", "Shift+Tab")
    press(page, "Enter")
    return seen | {"restored": order(page, section)}


def open_first(page, section):
    tab_to(page, f"{section} summary")
    press(page, "Enter")
    settle(page)
    return page.evaluate("document.activeElement.parentElement.innerText")


def kernels(page):
    seen = sort_by(page, "#kernels", 4)
    seen["histograms"] = page.locator("#kernels td svg").count()
    seen["opened"] = open_first(page, "#kernels")
    page.locator("#kernels details[open] .source").evaluate("(source) => source.scrollIntoView()")
    mark = "#kernels details[open] mark"
    return seen | {"marked": page.inner_text(mark), "shows_mark": is_in_sight(page, mark)}


def ranks(page):
    seen = sort_by(page, "#ranks", 3)
    seen["opened"] = open_first(page, "#ranks")
    tab_to(page, "#ranks .unfold button")
    press(page, "Enter")
    return seen | {"unfolded": order(page, "#ranks")}


def problems(page):
    return open_first(page, "#problems")


def findings(page):
    return open_first(page, "#findings")


def variants(page):
    open_first(page, "#kernels")
    open_first(page, "#kernels .variant")
    return page.inner_text("#kernels details[open]")


def verdicts(page):
    return sort_by(page, "#kernels", 2) | {"rows": texts(page, "#kernels tbody tr")}


def flame(page):
    frames = "#stacks .frame button:visible"
    seen = {"at_first": texts(page, frames)}
    tab_to(page, "#stacks .frame button")
    press(page, *["ArrowDown"] * 12, "ArrowUp")
    seen["chosen"] = page.inner_text("#stacks .chosen")
    press(page, "ArrowDown", "Enter")
    seen["zoomed"] = texts(page, frames)
    press(page, "Escape")
    return seen | {"left": texts(page, frames)}


def charts(page):
    """Reads each chart at its ends by the keys, and under each label of the axis by the pointer."""
    seen = []
    for chart in page.locator(".chart:visible").all():
        tab_to(page, ".plot")
        its = {"caption": chart.locator("figcaption").inner_text(), "scale": chart.locator(".scale").inner_text()}
        for key in ("Home", "End"):
            press(page, key)
            its[key] = page.inner_text(".readout")
        its["pointed"] = []
        plot = chart.locator(".plot").bounding_box()
        for label in page.locator(".axis span:visible").all():
            box = label.bounding_box()
            page.mouse.move(min(box["x"] + box["width"] / 2 + 1, plot["x"] + plot["width"] - 1), plot["y"] + 5)
            its["pointed"].append([label.inner_text(), page.inner_text(".readout")])
        page.mouse.move(0, 0)
        seen.append(its)
    return seen


def narrow(page):
    page.set_viewport_size({"width": 400, "height": 800})
    page.locator("#kernels").evaluate("(section) => section.scrollIntoView()")
    settle(page)
    seen = {
        "width": page.evaluate("document.documentElement.scrollWidth"),
        "notice": page.inner_text("#kernels .further"),
        "second_column": is_in_sight(page, "#kernels td:nth-child(2)") and page.inner_text("#kernels th:nth-child(2)"),
    }
    page.locator("#kernels .scroll").evaluate("(table) => table.scrollTo(9999, 0)")
    return seen | {"keeps_names": is_in_sight(page, "#kernels td")}


def colours(page):
    def brightness(scheme):
        page.emulate_media(color_scheme=scheme)
        return page.evaluate("""() => ["backgroundColor", "color"].map(
            (name) => Math.max(...getComputedStyle(document.body)[name].match(/\\d+/g).slice(0, 3)))""")

    return {scheme: brightness(scheme) for scheme in ("light", "dark")}


JOBS = {job.__name__: job for job in (problems, findings, kernels, variants, ranks, verdicts, flame, charts, narrow, colours)}

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(offline=True)
    page.set_default_timeout(120_000)  # A busy machine is no failure.
    troubles, requests = [], []
    page.on("console", lambda message: troubles.append(message.text))
    page.on("pageerror", lambda error: troubles.append(str(error)))
    page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(Path(sys.argv[1]).resolve().as_uri())
    sections = page.evaluate("Array.from(document.querySelectorAll('section'), (its) => [its.id, its.innerText])")
    seen = {
        "header": page.inner_text("header"),
        "sections": dict(sections),
        "order": [name for name, _ in sections],
        "foreign": page.locator("img, iframe, blink, marquee").count(),
    }
    seen |= {name: JOBS[name](page) for name in sys.argv[2:]}
    print(json.dumps(seen | {"troubles": troubles, "requests": len(requests)}))
