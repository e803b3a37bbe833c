"""The HTML page, in headless Chromium."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import WebDriverWait

from project import python_project

pytestmark = pytest.mark.xdist_group("html")
MARKUP = "</script><img src=x onerror=alert(1)><!--"
LIBRARY = """
    def tag(text: str):
        # <b>bold</b>
        return 1 / (text != {markup!r} or FIXED)  # <b>bold</b>

    def pick(n: int):
        return [1 / (n or FIXED), {{}}[n] if n == 1 and not FIXED
                else 0]
    FIXED = False
    """


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    quiet = ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking",
             "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage"]
    for flag in quiet + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as chrome:
        yield chrome


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    project = python_project(tmp_path_factory.mktemp("html"), LIBRARY.format(markup=MARKUP))
    findings = [project.save("lib:tag", {"text": MARKUP}, "--minimize-time", "0"),
                *project.pawl("save", "lib:pick", project.inputs({"n": 0}, {"n": 1})).findings]
    project.replace("lib.py", "FIXED = False", "FIXED = True")
    project.write("tests/test_more.py", "from lib import tag\ndef test_tag(): tag('')\n")
    project.commit()
    project.pawl("audit", "--also", "tests", "--review-template", "reviews.json")
    project.change_json("reviews.json", lambda data: [
        one.update(reason=MARKUP, date="2026-01-31") for one in data["reviews"] if findings[0]["id"] not in str(one)])
    project.write("audit.json", project.pawl(
        "audit", "--also", "tests", "--suppressions", "reviews.json", "--html", "audit.html").out)
    return project, findings


def rows(browser, section):
    return browser.find_elements(By.CSS_SELECTOR, f"#{section} .list > details")


def expand(browser, details):
    details.find_element(By.TAG_NAME, "summary").send_keys(Keys.ENTER)
    WebDriverWait(browser, 30).until(lambda _: details.find_elements(By.XPATH, "./div | ./pre"))
    return details


def test_cards_open_by_keyboard_and_text_stays_text(browser, audited):
    project, findings = audited
    browser.get((project.root / "audit.html").as_uri())
    assert browser.find_element(By.ID, "headline").text == "Every regression passes"
    webdriver.ActionChains(browser).send_keys(Keys.TAB, findings[0]["id"]).perform()
    (card,) = rows(browser, "tests")
    text = expand(browser, card).text
    assert [word for word in (MARKUP, "proof", "history", "sha256") if word not in text] == []
    arcs = expand(browser, card.find_elements(By.TAG_NAME, "details")[-1])
    assert "<b>bold</b>" in arcs.text
    assert browser.find_elements(By.CSS_SELECTOR, "img, pre b, [src], [href]") == []
    assert browser.get_log("browser") == []


def test_filters_narrow_the_lists_and_the_picture(browser, audited):
    project, _ = audited
    browser.get((project.root / "audit.html").as_uri())

    def counts():
        strips = browser.find_elements(By.CSS_SELECTOR, "#picture .track")
        return len(rows(browser, "tests")), len(rows(browser, "overlaps")), len(strips)

    assert counts() == (4, 1, 2)
    browser.find_element(By.NAME, "hideReviewed").send_keys(Keys.SPACE)
    assert counts() == (4, 2, 4)
    browser.find_element(By.NAME, "target").send_keys("lib")
    browser.find_element(By.NAME, "assessment").send_keys("unchecked")
    assert counts() == (3, 2, 4)
    browser.find_element(By.NAME, "seconds").send_keys("500")
    assert counts() == (0, 0, 0)


def test_report_shows_a_broken_guard_and_no_stale_source(browser, audited):
    origin, findings = audited
    project = origin.clone()
    project.write("lib.py", "# A new line.\n" + project.read("lib.py"))
    project.append(findings[0]["witness"]["file"], "changed")
    project.pawl("report", "--html", "page.html", "--audit", origin.root / "audit.json", code=2)
    browser.get((project.root / "page.html").as_uri())
    assert browser.find_element(By.ID, "headline").text == "The guard is broken"
    browser.find_element(By.NAME, "verdict").send_keys("weakened")
    (card,) = rows(browser, "tests")
    arcs = expand(browser, expand(browser, card).find_elements(By.TAG_NAME, "details")[-1])
    assert "the file has changed" in arcs.text and "bold" not in arcs.text
