"""Uses the dashboard as a person would, on the flawed project in `project`. The argument is the provefix binary."""

from __future__ import annotations

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

PROVEFIX = sys.argv[1]
RUN_MILLISECONDS = 300_000
HOSTILE = "<img src=x onerror=alert(1)>"
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def fits_a_narrow_screen(page: Page) -> None:
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.locator("html").evaluate("html => html.scrollWidth") <= 375, page.url
    page.set_viewport_size({"width": 1280, "height": 800})


def start_a_run(page: Page) -> None:
    finding = {"cwe": "CWE-89", "summary": HOSTILE, "location": {"path": "orders.py", "line": 15}}
    Path("finding.json").write_text(json.dumps(finding))
    page.get_by_role("link", name="Start a run").click()
    fits_a_narrow_screen(page)
    page.get_by_label("Or a finding").set_input_files("finding.json")
    folder = page.get_by_label("Folder or GitHub URL")
    folder.fill("missing")
    folder.press("Enter")
    expect(page.locator("#project").get_by_role("alert")).to_contain_text("--root")
    folder.fill("project")
    folder.press("Enter")
    expect(page.locator("#progress .chip.good").first).to_be_visible(timeout=RUN_MILLISECONDS)
    expect(page.locator("#verdict")).to_have_text("verified", timeout=RUN_MILLISECONDS)


def read_the_evidence(page: Page) -> None:
    """By keyboard."""
    expect(page.locator(".hero")).to_contain_text(HOSTILE)
    candidate = page.locator(".candidate:visible")
    candidate.locator(".diff summary", has_text="mutants noticed").first.press("Enter")
    expect(candidate.locator(".marks .badge:visible").first).to_be_visible()
    expect(candidate.locator("figure.bad pre")).to_contain_text("FAILURES")
    expect(candidate.locator("figure.good")).to_contain_text("on the patch it passes")
    expect(page.locator(".matrix").first).to_contain_text("no effect")
    expect(page.locator(".matrix").last.locator("tbody tr").nth(1)).to_contain_text(re.compile("fails.*passes"))
    candidate.locator("figure.bad a.source").press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("on the base")
    page.keyboard.press("Escape")
    page.get_by_role("slider").press("Home")
    expect(page.locator(".chip:visible")).to_have_count(0)
    page.get_by_role("slider").press("End")
    expect(page.locator(".chip.good:visible").first).to_be_visible()
    fits_a_narrow_screen(page)


def download_the_evidence(page: Page) -> Path:
    with page.expect_download() as download:
        page.get_by_role("link", name="Evidence").click()
    shutil.unpack_archive(download.value.path(), "evidence", "gztar")
    [report] = Path("evidence").absolute().rglob("report.html")
    subprocess.run([PROVEFIX, "check", report.parent], check=True)
    return report


def cancel_a_preset(page: Page) -> None:
    page.get_by_role("link", name="New run").click()
    page.get_by_role("combobox").select_option("signup")
    page.get_by_role("button", name="Start the preset").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#progress")).to_contain_text("cancelled")
    page.get_by_role("link", name="Overview").click()
    expect(page.locator(".presets li", has_text="signup")).to_contain_text("cancelled")
    expect(page.locator(".legend")).to_contain_text("verified")
    expect(page.locator(".parts li", has_text="Executor").locator(".badge")).to_have_text("ready")
    fits_a_narrow_screen(page)


def browse(page: Page, url: str, link: str) -> None:
    complaints: list[str] = []
    addresses: list[str] = []
    page.on("pageerror", lambda error: complaints.append(error.message))
    page.on("console", lambda note: complaints.extend([note.text] * ("Content Security Policy" in note.text)))
    page.on("request", lambda request: addresses.append(request.url))

    page.goto(url)
    expect(page.get_by_role("main")).to_contain_text("sign-in link")
    page.goto(link)
    start_a_run(page)
    read_the_evidence(page)
    report = download_the_evidence(page)
    cancel_a_preset(page)

    subprocess.run([PROVEFIX, "site", report.parent, "--output", "site"], check=True)
    page.goto(Path("site/index.html").absolute().as_uri())
    page.get_by_role("link", name="SQL injection").click()
    expect(page.locator("#verdict")).to_have_text("verified")
    page.goto(report.as_uri())
    read_the_evidence(page)
    light = page.locator("body").evaluate("body => getComputedStyle(body).backgroundColor")
    page.get_by_role("button", name="light and dark").press("Enter")
    expect(page.locator("body")).not_to_have_css("background-color", light)

    assert not complaints, complaints
    assert all(address.startswith((url + "/", "file:", "data:")) for address in addresses), addresses


def main() -> None:
    chromium = shutil.which("chromium")
    assert chromium, "chromium is not on the PATH; scripts/test installs it"
    expect.set_options(timeout=30_000)
    server = subprocess.Popen(
        [PROVEFIX, "serve", "--port", "0", "--data", "data", "--offline"], stdout=subprocess.PIPE, text=True
    )
    try:
        assert server.stdout
        url, link = (server.stdout.readline().split()[-1] for _ in range(2))
        with sync_playwright() as playwright:
            browse(playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page(), url, link)
    finally:
        server.kill()


main()
