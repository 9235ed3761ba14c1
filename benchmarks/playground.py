"""The playground's frames a second on the spirals with 8-8 hidden units, in headless Chromium.

    python benchmarks/playground.py

A frame counts when the page has drawn a new epoch. The browser's own rate of painting is the peer.
"""

import shutil
import subprocess
import sys

from playwright.sync_api import sync_playwright

SECONDS = 5
OFFLINE = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
CASES = {
    "adam, quickening": "speed=auto",
    "adam, flat out": "speed=1000000000",
    "adam racing sgd, flat out": "speed=1000000000&rival=sgd",
}
COUNT = """seconds => new Promise((resolve) => {
  const ends = performance.now() + 1000 * seconds;
  let [paints, frames, shown] = [0, 0, ""];
  requestAnimationFrame(function count(now) {
    const epoch = document.getElementById("epoch").textContent;
    [paints, frames, shown] = [paints + 1, frames + (epoch !== shown), epoch];
    now < ends ? requestAnimationFrame(count) : resolve([frames / seconds, paints / seconds]);
  });
})"""


def measure(browser, address, settings):
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.goto(f"{address}#data=spirals&hidden=8_8&epochs=1000000&{settings}")
    page.get_by_text("Press Play").wait_for()
    idle = page.evaluate(COUNT, 1)[1]
    page.click("#play")
    page.locator("#epoch").filter(has_text=",").wait_for(timeout=120_000)  # past any compiling
    frames = page.evaluate(COUNT, SECONDS)[0]
    page.close()
    return f"{frames:.0f} | {frames / idle:.2f}"


if __name__ == "__main__":
    command = [sys.executable, "-m", "glassnet", "playground", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = next(word for word in server.stdout.readline().split() if "://" in word)
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(
                    executable_path=shutil.which("chromium"), args=[OFFLINE]
                )
                print("| Training | Frames a second | Of an idle page's |\n|---|---|---|")
                for name, settings in CASES.items():
                    print(f"| {name} | {measure(browser, address, settings)} |")
        finally:
            server.terminate()
