import io
import os
import shutil

import numpy as np
import pytest
from PIL import Image

from desktop import blue, centre, green
from obbydsl.view import Overlay


@pytest.fixture
def browser():
    webdriver = pytest.importorskip("selenium.webdriver")
    pytest.importorskip("trame_vtk")
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    flags = "headless no-first-run disable-quic disable-sync disable-background-networking"
    flags += " disable-component-update enable-unsafe-swiftshader window-size=640,620"
    for flag in flags.split() + ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        driver.set_network_conditions(offline=True, latency=0, throughput=0)
        yield driver


def test_the_page_draws_and_turns_with_no_network(browser, showroom, tmp_path):
    from selenium.webdriver import ActionChains
    from selenium.webdriver.support.wait import WebDriverWait

    from obbydsl.view.page import save_page

    def screen():
        return Image.open(io.BytesIO(browser.get_screenshot_as_png()))

    name = "</title><i>Café & co</i>"
    paths = Overlay.by_label([np.array([(0, 1, 0), (0, 1, -30)])], ["<b>route"])
    save_page(showroom.model_copy(update={"name": name}), tmp_path / "a.html", paths=paths)
    browser.get((tmp_path / "a.html").as_uri())
    wait = WebDriverWait(browser, 15)
    wait.until(lambda _: green(screen()).sum() > 200)
    before = screen()
    assert centre(green(before))[0] < centre(blue(before))[0]
    assert browser.title == name
    assert browser.find_element("id", "caption").text == f"{name}\n▬ <b>route"

    canvas = browser.find_element("tag name", "canvas")
    drag = ActionChains(browser, duration=20).click_and_hold(canvas)
    for _ in range(4):
        drag.move_by_offset(10, 0)
    drag.release().perform()
    wait.until(lambda _: np.abs(centre(green(screen())) - centre(green(before))).max() > 10)
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert browser.get_log("browser") == []
