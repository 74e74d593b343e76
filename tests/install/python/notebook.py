"""Runs a notebook in a real kernel, and reads its page in a real browser."""

import shutil

import nbformat
from nbclient import NotebookClient
from playwright.sync_api import sync_playwright

CELLS = [
    "import tracy_opencl\nfrom device import Device, counts",
    "%%tracy_opencl first\ndevice = Device()\ndevice.launch('advance', 3)\n6 * 7",
    "with tracy_opencl.profile() as second:\n    device.launch('other', 2)\nsecond",
    "print(counts(first.summary), counts(second.summary))",
    "%%tracy_opencl\n1 / 0",
]

notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in CELLS])
NotebookClient(notebook, kernel_name="python3", allow_errors=True).execute()
_, magic, block, printed, failed = (cell.outputs for cell in notebook.cells)
assert printed[0].text == "{'advance': (3, 3)} {'other': (2, 2)}\n", notebook
assert any(output.get("data", {}).get("text/plain") == "42" for output in magic), magic
assert failed[0].ename == "ZeroDivisionError", failed

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    for outputs, kernel in [(magic, "advance"), (block, "other")]:
        shown = outputs[-1].data
        assert kernel in shown["text/plain"]
        page = browser.new_page()
        page.set_content(shown["text/html"])
        page.frame_locator("iframe").get_by_role("table").get_by_text(kernel, exact=True).first.wait_for()
