"""The HTML report, tested in headless Chromium."""

import os
import shutil

import pytest

from tests.submissions import samples
from tests.submissions.samples import add_batch, make_answers, make_evidence, write_entries

MARKUP = '</script><img src=x onerror="document.title=1"><!-- <b>&amp; $style'
MARKUP_NAME = "<i>system"


@pytest.fixture(scope="module")
def browser():
    executable = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if not executable:
        pytest.skip("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        # Chromium's sandbox does not start as root.
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0
        yield playwright.chromium.launch(executable_path=executable, chromium_sandbox=not is_root)


@pytest.fixture
def page(browser, cli, workspace):
    gold = samples.make_gold()
    gold[2]["body"] = gold[2]["ideal_answer"][0] = gold[2]["exact_answer"][0][0] = MARKUP
    add_batch(workspace, questions=gold)
    add_batch(workspace, 2, samples.make_gold("z"))
    markup_answers = make_answers()
    markup_answers[2] |= {"exact_answer": [["T4"], [MARKUP + "!"]], "ideal_answer": MARKUP}
    files = {
        "weak": make_evidence(rank=4),
        "strong": make_evidence(rank=1),
        "batch2_strong": make_evidence(rank=2, prefix="z"),
        MARKUP_NAME: markup_answers,
        "<u>bad": make_evidence()[:3],
    }
    for name, questions in files.items():
        write_entries(workspace.submissions / f"{name}.json", questions)
    path = workspace.root / "page.html"
    assert cli("-C", workspace.root, "leaderboard", "--html", path).exit_code == 0

    page, unexpected_events = browser.new_page(), []
    page.on("pageerror", lambda error: unexpected_events.append(error))
    page.on("console", lambda message: unexpected_events.append(message.text))
    page.on(
        "request",
        lambda request: request.url == path.as_uri() or unexpected_events.append(request.url),
    )
    page.goto(path.as_uri())
    yield page
    page.close()
    assert not unexpected_events


def test_clicking_a_heading_sorts_the_table(page):
    table = page.locator("table.scores").first
    first_systems = []
    for heading in ("Documents MAP", "Documents MAP", "System", "System"):
        table.get_by_role("button", name=heading).click()
        first_systems.append(table.locator("tbody th").first.inner_text())
    assert first_systems == ["strong", "weak", "strong", "weak"]


def test_plot_has_a_point_per_system_and_batch(page):
    points = page.locator("figure").first.locator("circle")
    heights = {point.text_content(): float(point.get_attribute("cy")) for point in points.all()}
    assert sorted(heights, key=heights.get) == [
        "strong, batch 1: 0.5000",
        "strong, batch 2: 0.2500",
        "weak, batch 1: 0.1250",
    ]


def get_table_rows(view):
    return [row.locator("th, td").all_inner_texts() for row in view.locator("tbody tr").all()]


def test_question_view_shows_hits_and_misses(page):
    view = page.locator("details").first
    view.locator("summary").click()
    view.get_by_role("searchbox").fill("ORGAN")
    view.locator(".list button").click()
    assert ["20", "✓ rank 1", "✓ rank 4"] in get_table_rows(view)
    assert ["21", "missed", "missed"] in get_table_rows(view)


def test_markup_is_rendered_as_text(page):
    view = page.locator("details").last
    view.locator("summary").click()
    view.locator(".list button").nth(2).click()
    assert view.locator("h4").inner_text() == MARKUP
    assert get_table_rows(view)[-3:] == [
        ["T4 / thyroxine", "✓ rank 1"],
        [MARKUP, "missed"],
        ["Not credited", MARKUP + "!"],
    ]
    assert view.locator("dd").all_inner_texts() == [MARKUP, MARKUP]
    assert page.locator("table.scores tbody th").last.inner_text() == MARKUP_NAME
    assert page.locator("#refused dt").inner_text() == "<u>bad.json"
    assert page.locator("img, b, u").count() == 0
