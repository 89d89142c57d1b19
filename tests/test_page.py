"""report.html and the scoreboard, in a browser."""

import shlex

import pytest
from browser import ABSENT, chromium, prefer, resize
from opparity.reports.render import rebuild_reports, write_reports, write_scoreboard
from opparity.reports.scoreboard import scoreboard
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import Select, WebDriverWait
from synthetic_runs import HOSTILE, cell, hostile_run, run_of, script_of, stored, varied_run

pytestmark = pytest.mark.skipif(bool(ABSENT), reason=ABSENT)

TAIL = "clamp-float32-value-a1"


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self, path, place=""):
        self.browser.get("about:blank")
        self.browser.get(path.as_uri() + place)

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def shown(self, selector, what="e.textContent"):
        script = f"""return [...document.querySelectorAll(arguments[0])]
            .filter((e) => e.checkVisibility()).map((e) => {what})"""
        return self.browser.execute_script(script, selector)

    def press(self, *keys):
        ActionChains(self.browser, duration=0).send_keys(*keys).perform()

    def choose(self, **choices):
        for name, text in choices.items():
            Select(self.find(f"[name={name}]")).select_by_visible_text(text)

    def until(self, condition):
        WebDriverWait(self.browser, 10, 0.02).until(lambda _: condition())

    @property
    def causes(self):
        return self.shown(".causes > details", "e.dataset.lead")

    @property
    def cells(self):
        place = "e.parentElement.cells[0].textContent + ' ' + e.dataset.status"
        return self.shown("#matrix [data-status]:not(.faded)", place)

    @property
    def finding(self):
        [text] = self.shown(".finding")
        return text

    @property
    def focused(self):
        return self.browser.switch_to.active_element


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    resize(browser, 1400, 1000)
    yield Page(browser)
    # The page's security policy turns any request, too, into an error in this log.
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    run = varied_run()
    return write_reports(run, stored(run, tmp_path_factory.mktemp("page") / "it's a run"))


def test_the_verdict_comes_first_and_leads_to_what_fails(page, report):
    page.open(report)
    assert page.find("h1").text.startswith("✕ FAILED: 2 new errors, 2 new warnings, 1 new gap; 2")
    fixed = page.find("#fixed").text
    assert "pad-value-c3 can be removed" in fixed and "pad-shape-d4 is gone in float32" in fixed
    assert len(page.shown("#verdict li")) == 3
    page.press(Keys.TAB, Keys.ENTER)
    for said in (TAIL, "only when non-contiguous and from length 32", "torch.op(input)", "(33,)"):
        assert said in page.finding
    assert "assert_close would have passed" in page.finding
    assert page.shown(".finding tr[data-status] td") == [
        *("✕ worst", "[32]", "1.2345678", "1.2349", "0.0003", "2e-07", "1,500×")
    ]


@pytest.mark.parametrize(
    ("words", "causes", "cells"),
    [
        ("DIGAMMA", 2, ["digamma gap", "digamma known"]),
        ("value-b2", 1, ["var error"]),
        ("dropped tail", 1, ["clamp error", "clamp error"]),
        ("non-contiguous float16", 1, ["clamp error"]),
        ("pad", 1, ["pad partial", "pad pass"]),
        ("no such thing", 0, []),
    ],
)
def test_search(page, report, words, causes, cells):
    page.open(report)
    page.press("/", words)
    assert (len(page.causes), page.cells) == (causes, cells)
    assert page.shown("#ops summary b") == list({cell.split()[0] for cell in cells})
    assert page.shown("#no-findings") == ([] if causes else ["None match."])


@pytest.mark.parametrize(
    ("choices", "causes", "cells"),
    [
        ({"status": "warning"}, 2, ["clamp error", "var warning"]),
        ({"status": "pass"}, 0, ["pad pass"]),
        ({"dtype": "int8"}, 1, ["pad partial"]),
        ({"standing": "known"}, 2, ["digamma known", "pad partial"]),
        ({"standing": "new", "status": "gap"}, 1, ["digamma gap"]),
        ({"standing": "fails the run", "dtype": "float16"}, 2, ["clamp error", "digamma gap"]),
    ],
)
def test_filters(page, report, choices, causes, cells):
    page.open(report)
    page.choose(**choices)
    assert (len(page.causes), page.cells) == (causes, cells)
    page.find("[type=reset]").click()
    page.until(lambda: (len(page.causes), len(page.cells)) == (7, 9))


def test_a_filtered_cell_leads_to_the_finding_that_matches(page, report):
    page.open(report)
    page.choose(status="warning")
    page.find("#matrix td:not(.faded) a").click()
    assert "clamp-float16-precision-a1" in page.finding and len(page.causes) == 2


def test_the_keyboard_reaches_a_finding_through_the_matrix(page, report):
    page.open(report)
    page.find("#filters nav a:last-child").send_keys(Keys.TAB)
    assert page.focused.text == "clamp"
    page.press(Keys.RIGHT, Keys.DOWN, Keys.DOWN)  # Skips the cells that are not defined.
    assert page.focused.text == "? unchecked"
    page.press(Keys.RIGHT, Keys.TAB)
    assert page.focused.tag_name == "summary"
    ActionChains(page.browser).key_down(Keys.SHIFT).send_keys(Keys.TAB).key_up(Keys.SHIFT).perform()
    page.press(Keys.ENTER)
    assert "the error is 40 times its entry's" in page.finding
    page.until(lambda: "has grown" in page.focused.text)
    page.press(Keys.ENTER)
    page.until(lambda: page.shown(".finding") == [])


def test_deep_links(page, report):
    page.open(report, "#clamp-float16-value-a1")
    assert "clamp-float16-value-a1" in page.finding
    [top] = page.shown("[open] > summary", "e.getBoundingClientRect().top")
    assert 50 < top < 500
    page.press(Keys.TAB, Keys.TAB, Keys.ENTER)
    assert TAIL in page.finding and page.browser.current_url.endswith(TAIL)
    page.choose(status="pass")
    page.browser.execute_script("location.hash = 'digamma-float32-gradient-a1'")
    page.until(lambda: "upstream has a patch" in "".join(page.shown(".finding")))
    page.open(report, "#%")
    assert len(page.causes) == 7


def test_what_was_exercised_and_what_was_not(page, tmp_path):
    run = varied_run(not_run=[("clamp", "int8")])
    page.open(write_reports(run, stored(run, tmp_path)), "#op-clamp")
    assert "INCOMPLETE: 9 of 10" in page.find("h1").text and "clamp not run" in page.cells
    text = " ".join(page.find("#op-clamp").text.split())
    for said in (
        *("200 cases in 0.5 s", "forms function 600 method 200", "layouts transposed 40"),
        *("special values some specials 28", "99% 80%"),
        *("not run int8", "out form, stride 0 in float32"),
    ):
        assert said in text


def test_a_run_without_findings_or_results(page, tmp_path):
    run = run_of(not_run=[("var", "int8")])
    page.open(write_reports(run, stored(run, tmp_path)), "#op-var")
    page.choose(status="not run")
    assert page.cells == ["var not run"] and page.shown("#no-findings") == ["None."]


def test_copying(page, report):
    page.open(report, f"#{TAIL}")

    def copied(position):
        selector = ".finding:not([hidden]) button"
        button = page.browser.find_elements("css selector", selector)[position]
        button.send_keys(Keys.ENTER)
        page.until(lambda: button.text == "Copied")
        field = page.browser.execute_script(
            "return document.body.appendChild(document.createElement('textarea'))"
        )
        field.send_keys(Keys.CONTROL, "v")
        return field.get_property("value")

    assert shlex.split(copied(0)) == ["opparity", "replay", str(report.parent), TAIL]
    assert copied(1) == script_of(varied_run().cells[1].findings[0])


def test_a_moved_report_still_points_to_its_run(page, tmp_path):
    run = varied_run()
    folder = stored(run, tmp_path / "here/run #1")
    folder.script(run.cells[1].findings[0]).write_text("#" * 100_000)
    rebuild_reports(run, folder, tmp_path / "here/site")
    moved = (tmp_path / "here").rename(tmp_path / "there")
    page.open(moved / "site/report.html", f"#{TAIL}")
    assert shlex.split(page.shown(".command")[0])[2] == str(moved / "run #1")
    script = (moved / f"run #1/repro/{TAIL}.py").as_uri()
    assert "too large" in page.finding and script in page.shown(".finding a", "e.href")


def test_hostile_text_stays_text(page, tmp_path):
    run = hostile_run()
    folder = stored(run, tmp_path)
    folder.script(run.cells[0].findings[0]).write_text(HOSTILE[:80])
    page.open(write_reports(run, folder), f"#{TAIL}")
    assert page.shown(".script") == [HOSTILE[:80]]
    page.find("#known summary").click()
    page.find("#ops summary").click()
    assert [text[:100] for text in page.shown(".message")] == [HOSTILE[:100]] * 2
    page.press("/", "</noscript>")
    assert len(page.causes) == 2
    assert page.shown("img") == [] and page.browser.title.startswith("opparity")
    page.open(write_scoreboard(scoreboard({HOSTILE: run, "b": run}), tmp_path))
    assert page.shown("img") == [] and HOSTILE[:100] in page.shown("#totals")[0]


def test_without_scripts_the_details_still_show(page, report):
    page.browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": True})
    try:
        page.open(report, f"#{TAIL}")
        assert "from length 32" in page.shown(f"#{TAIL}")[0]
    finally:
        page.browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": False})


def luminance(colour):
    parts = [int(part) / 255 for part in colour.removeprefix("rgb(").removesuffix(")").split(",")]
    return sum(w * part**2.2 for w, part in zip((0.2126, 0.7152, 0.0722), parts, strict=True))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_both_schemes_are_readable_on_a_narrow_window(page, report, scheme):
    prefer(page.browser, scheme)
    resize(page.browser, 380, 800)
    page.open(report, f"#{TAIL}")
    assert page.shown("html", "e.scrollWidth <= e.clientWidth") == [True]
    colours = "[getComputedStyle(e).color, getComputedStyle(e).backgroundColor]"
    for pair in page.shown("body, [data-status]", colours):
        ink, paper = (luminance(colour) + 0.05 for colour in pair)
        assert (paper / ink if scheme == "light" else ink / paper) >= 4.5


def test_the_scoreboard_has_a_matrix_for_each_device(page, tmp_path):
    one = run_of(cell("pad", "float32"), device="cuda")
    runs = {"a": varied_run(), "b": varied_run(backend="yours"), "c": one}
    page.open(write_scoreboard(scoreboard(runs), tmp_path))
    assert page.shown("h2")[:2] == ["Ops by dtype on cpu", "Ops by dtype on cuda"]
    assert page.shown(".board", "e.querySelectorAll('[scope=colgroup]').length") == [2, 1]
    assert page.shown(".board [data-status=pass]", "e.title") == ["float32: pass"] * 3
    assert len(page.shown(".board [data-status='not run']")) == 8
