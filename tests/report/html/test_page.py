import os
import re
import shutil
import subprocess

import pytest
from documents import HARMLESS_TEXT, TEXTS_THAT_LOOK_LIKE_MARKUP, Page, report_full_of
from harness import BIG

from pytest_perfparity.report.html.page import render_html

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")


def dom_in_browser(url, profile_folder):
    """Return the page's HTML after its script has run."""
    command = [
        CHROMIUM,
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        f"--user-data-dir={profile_folder}",
    ]
    if os.geteuid() == 0:
        command.append("--no-sandbox")
    command += ["--dump-dom", url]
    return subprocess.run(command, capture_output=True, text=True, timeout=90, check=True).stdout


@pytest.mark.parametrize("text", TEXTS_THAT_LOOK_LIKE_MARKUP)
def test_users_text_stays_text(text):
    page = Page(render_html(report_full_of(text)))
    harmless_page = Page(render_html(report_full_of(HARMLESS_TEXT)))

    assert page.unclosed_tags == []
    assert page.tags == harmless_page.tags
    first_line = text.partition("\n")[0]
    assert first_line in page.text


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")
def test_the_page_runs_and_filters_in_a_browser(project, tmp_path):
    project.recipes().update()
    project.gate("--perfparity-report=out/report.html", TP="8")
    html = project.read("out/report.html")
    assert not re.search(r'(src|href)="[^#]', html)

    # A browser restores a form's values before the script runs, so this has the effect of typing.
    with_filter = html.replace('id="filter"', 'id="filter" value="MODEL.TP h100"')
    path = project.write("out/filtered.html", with_filter)
    dom = dom_in_browser(f"{path.as_uri()}#case-0-1", tmp_path)

    assert "1 of 3 cases" in dom
    assert dom.count(' faded"') == 2
    assert re.search(rf'<details id="case-0-1"[^>]* open=""><summary>.{{0,60}}{BIG}', dom)
