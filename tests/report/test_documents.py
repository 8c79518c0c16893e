"""The Markdown and HTML reports."""

import os
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest
from harness import BIG, RECIPES
from markdown_it import MarkdownIt

from pytest_perfparity.core.plans import CasePlan, SuitePlan
from pytest_perfparity.core.results import Difference, GoldenChange, Problem, Result, Status
from pytest_perfparity.core.suite_kinds import SuiteKind
from pytest_perfparity.report.html.page import render_html
from pytest_perfparity.report.markdown import render_markdown
from pytest_perfparity.report.model import Report

HOSTILE = [
    "<img src=x onerror=alert(1)></details></script>",
    "@everyone #1 GH-1 :smile: www.example.com $x$",
    "`` `a` ``` \\| | [link](http://example.com) **b**",
    "one\n\n# heading\n```\n</pre>@everyone\r::error::forged \x1b[2J",
    "1) item",
]
CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.open, self.prose, self.text = set(), [], "", ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.open += [tag] * (tag not in ("meta", "input"))

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        self.text += data
        self.prose += data * ("code" not in self.open)


def rendered(markdown):
    page = Page(MarkdownIt("commonmark").enable("table").render(markdown))
    assert page.open == []
    return page


def report_full_of(text):
    cases = tuple(
        CasePlan(f"{text}{n}", (text,), {"a": text, text: f"{text}{n}"}, text) for n in range(5)
    )
    found = (Difference(text, text, [text], text),)
    results = [
        Result(text, case.name, text, Status.MISMATCHED, f"a\n{text}", found) for case in cases[1:]
    ]
    results.append(Result(text, cases[0].name, text, Status.ERROR, text, trace=(text,)))
    changes = [GoldenChange(text, text, "removed"), GoldenChange(text, text, "changed", found)]
    suites = [SuitePlan(text, SuiteKind(text), cases, excluded=(text,))]
    return Report(
        suites, results, [Problem(text, text)], text, text, [text], text, [text], text, changes
    )


@pytest.mark.parametrize("text", HOSTILE)
def test_users_text_stays_text(text):
    page = rendered(render_markdown(report_full_of(text)))
    assert page.tags == rendered(render_markdown(report_full_of("a_b"))).tags
    assert not re.search(r"[@#$|<`\x1b]|GH-|www|:smile", page.prose)
    html = Page(render_html(report_full_of(text)))
    assert html.open == [] and html.tags == Page(render_html(report_full_of("a_b"))).tags
    assert text.partition("\n")[0] in html.text


@pytest.mark.parametrize("limit", [65_236, 8000, 1500, 300])
def test_markdown_fits_and_says_what_it_left_out(limit):
    found = tuple(Difference(f"field_{n}", "é" * 300, "b") for n in range(300))
    results = [
        Result("perf", f"case_{n}", "golden", Status.MISMATCHED, "", found) for n in range(120)
    ]
    markdown = render_markdown(
        Report([], results, [Problem("collection", "x" * 9999)] * 500), limit
    )
    assert len(markdown.encode()) <= limit
    assert re.search(
        "120 mismatched.*(left out to fit|does not fit)", rendered(markdown).text, re.DOTALL
    )


def test_every_report_says_that_a_run_was_partial_or_not_collected(project):
    reports = ("--perfparity-report=out/a/r.md", "--perfparity-report=out/r.html")
    project.recipes().update("-k", "tiny", *reports)
    assert all("1 of 3 checks" in project.read(name) for name in ("out/a/r.md", "out/r.html"))
    project.recipes(source=RECIPES + "def bad_config(): ...").gate(*reports)
    assert all("bad_config" in project.read(name) for name in ("out/a/r.md", "out/r.html"))
    project.gate("--perfparity-report=r.txt").assert_exit(4, "r.txt", ".json")


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")
def test_the_page_runs_and_filters_in_a_browser(project, tmp_path):
    project.recipes().update()
    project.gate("--perfparity-report=out/r.html", TP="8")
    page = project.read("out/r.html")
    assert not re.search(r'(src|href)="[^#]', page)
    # A browser restores a form's values before the script runs, so this is what typing gives.
    typed = project.write(
        "out/typed.html", page.replace('id="filter"', 'id="filter" value="MODEL.TP h100"')
    )
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
    ]
    flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={tmp_path}"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    command = [CHROMIUM, *flags, "--dump-dom", f"{typed.as_uri()}#case-0-1"]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=90, check=True).stdout
    assert "1 of 3 cases" in dom and dom.count(' faded"') == 2
    assert re.search(rf'<details id="case-0-1"[^>]* open=""><summary>.{{0,60}}{BIG}', dom)
