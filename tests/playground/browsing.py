"""The page in a browser, as the tests drive and read it."""

import pytest

import glassnet

expect = pytest.importorskip("playwright.sync_api").expect

PATIENCE = 180_000  # milliseconds: a solver may have to compile
FLAT_OUT = "speed=1000000000"
# Each canvas keeps the text and the lines that were drawn on it since it was last cleared.
RECORD_CANVASES = """{
  const before = (name, note) => {
    const original = CanvasRenderingContext2D.prototype[name];
    CanvasRenderingContext2D.prototype[name] = function (...given) {
      note(this.canvas, this, ...given);
      return original.apply(this, given);
    };
  };
  before("reset", (canvas) => Object.assign(canvas, { texts: [], paths: [] }));
  before("beginPath", (canvas) => { canvas.path = []; });
  before("lineTo", (canvas, _, x, y) => canvas.path.push([x, y]));
  before("stroke", (canvas, { strokeStyle, fillStyle }) =>
    canvas.paths.push({ stroke: strokeStyle, fill: fillStyle, points: canvas.path }));
  before("fillText", (canvas, context, text, x, y, squeeze) => {
    const { width } = context.measureText(text);
    const at = context.getTransform().transformPoint({ x, y });
    const left = at.x - width * { left: 0, center: 0.5, right: 1 }[context.textAlign];
    canvas.texts.push({ text, left, right: left + width, y: at.y, squeezed: squeeze < width });
  });
}"""
# Playwright's own waiting looks ever less often.
SETTLE = """async () => {
  while (!document.querySelector("#result[aria-busy=false]"))
    await new Promise((wake) => setTimeout(wake, 2));
}"""
DROP = """([bytes, name]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  document.dispatchEvent(new DragEvent("drop", { dataTransfer }));
}"""


class Tab:
    """Each action returns once the page has its reply."""

    def __init__(self, page):
        self.page = page
        self.settle()

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def settle(self):
        self.page.evaluate(SETTLE)

    def click(self, *selectors, **options):
        for selector in selectors:
            self.page.click(selector, **options)
            self.settle()

    def choose(self, selector, value):
        self.page.select_option(selector, value)
        self.settle()

    def enter(self, selector, text):
        self.page.fill(selector, text)
        self.press("Enter")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def upload(self, content, name="data.csv", settle=True):
        self.page.set_input_files(
            "#file", {"name": name, "mimeType": "text/csv", "buffer": content}
        )
        if settle:
            self.settle()

    def drop(self, content, name):
        self.page.evaluate(DROP, [list(content), name])
        self.settle()

    def text(self, selector):
        return self.page.text_content(selector)

    def value(self, selector):
        return self.page.input_value(selector)

    @property
    def address(self):
        return self.page.evaluate("location.hash.slice(1)")

    @property
    def epoch(self):
        return int(self.text("#epoch").replace(",", ""))

    @property
    def loss(self):
        return float(self.text("#training-loss"))

    def drawn(self, canvas, kind="texts"):
        """What is on a canvas, once any resizing has been seen to."""
        return self[canvas].evaluate(
            """async (canvas, kind) => {
              for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
              return canvas[kind];
            }""",
            kind,
        )

    def model(self):
        self.click("#open-home")
        with self.page.expect_download() as download:
            self.page.click("#downloads [value=json]")
        self.press("Escape")
        return glassnet.load(download.value.path())

    def parameters(self):
        return self.model().networks[0].parameters.tolist()
