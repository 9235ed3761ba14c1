"""The same few actions in Chromium, through Playwright, and in Firefox, through Selenium."""

import time

PATIENCE = 180  # seconds: a solver may have to compile
CENTRE = """(selector) => {
  const target = document.querySelector(selector);
  target.scrollIntoView({ block: "center" });
  const { x, y, width, height } = target.getBoundingClientRect();
  return [x, y, width, height];
}"""


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


class Browser:
    """Scripts are JavaScript functions, and keys have Playwright's names."""

    def place(self, selector, across=0.5, down=0.5):
        x, y, width, height = self.run(CENTRE, selector)
        return round(x + across * width), round(y + down * height)

    def each(self, selector, expression):
        script = f"(selector) => [...document.querySelectorAll(selector)].map((it) => {expression})"
        return self.run(script, selector) or []  # nothing, if the page leaves meanwhile

    def text(self, selector):
        return " ".join(self.each(selector, "it.textContent"))

    def press(self, selector, key):
        self.run("(selector) => document.querySelector(selector).focus()", selector)
        self.keys(key)

    def fill(self, selector, text):
        self.run("(at) => (at = document.querySelector(at), at.focus(), at.select())", selector)
        self.keys(*text or ["Backspace"])


class Chromium(Browser):
    def __init__(self, page):
        self.page, self.open, self.reload = page, page.goto, page.reload
        self.back = lambda: page.go_back(wait_until="commit")

    def run(self, script, argument=None):
        return self.page.evaluate(script, argument)

    def keys(self, *keys):
        for key in keys:
            (self.page.keyboard.press if key.isascii() else self.page.keyboard.type)(key)

    def click(self, selector, *shares):
        self.page.mouse.click(*self.place(selector, *shares))

    def choose(self, selector, label):
        self.page.select_option(selector, label=label)

    def swipe(self, start, across, down):
        send = self.page.context.new_cdp_session(self.page).send
        for kind, share in [("Start", 0), *(("Move", k / 5) for k in range(1, 6))]:
            point = {"x": start[0] + share * across, "y": start[1] + share * down}
            send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": [point]})
        send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    def download(self, selector):
        with self.page.expect_download() as download:
            self.click(selector)
        return download.value.path().read_bytes()


class Firefox(Browser):
    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads
        self.open, self.reload, self.back = driver.get, driver.refresh, driver.back

    def run(self, script, argument=None):
        return self.driver.execute_script(f"return ({script})(arguments[0])", argument)

    def keys(self, *keys):
        from selenium.webdriver import ActionChains, Keys

        named = {"ArrowLeft": Keys.LEFT, "ArrowDown": Keys.DOWN, "PageUp": Keys.PAGE_UP}
        codes = [named.get(key) or getattr(Keys, key.upper()) if key[1:] else key for key in keys]
        ActionChains(self.driver, 0).send_keys(*codes).perform()

    def click(self, selector, *shares):
        self._drag("mouse", [self.place(selector, *shares)])

    def choose(self, selector, label):
        from selenium.webdriver.support.select import Select

        self.place(selector)
        Select(self.driver.find_element("css selector", selector)).select_by_visible_text(label)

    def swipe(self, start, across, down):
        self._drag(
            "touch", [(start[0] + across * k // 5, start[1] + down * k // 5) for k in range(6)]
        )

    def _drag(self, kind, points):
        from selenium.webdriver.common.actions.action_builder import ActionBuilder
        from selenium.webdriver.common.actions.pointer_input import PointerInput

        actions = ActionBuilder(self.driver, mouse=PointerInput(kind, kind), duration=0)
        actions.pointer_action.move_to_location(*points[0]).pointer_down()
        for point in points[1:]:
            actions.pointer_action.move_to_location(*point)
        actions.pointer_action.pointer_up()
        actions.perform()

    def download(self, selector):
        def finished():
            new = set(self.downloads.iterdir()) - before
            whole = [path for path in new if path.suffix != ".part" and path.stat().st_size]
            return len(new) == len(whole) == 1 and whole[0].read_bytes()

        before = set(self.downloads.iterdir())
        self.click(selector)
        return wait_until(finished)
