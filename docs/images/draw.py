"""Draw the manual's pictures. Run it from the project's root; the screenshots need Chromium."""

import re
import shutil
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from PIL import Image
from playwright.sync_api import sync_playwright

import glassnet
from glassnet import datasets, plot
from glassnet.cli import run
from glassnet.playground import server
from glassnet.plot import style
from glassnet.teaching import demos
from glassnet.vocabulary import STUDIES

HERE = Path(__file__).resolve().parent
HEAT_SINK = "examples/heat_sink.csv"


def shrink(name):
    picture = Image.open(HERE / name).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE).save(HERE / name, optimize=True)


def save(figure, name, dpi):
    figure.savefig(HERE / name, dpi=dpi)
    shrink(name)


def ringing():
    """A struck spring, simulated with noise."""
    random = np.random.default_rng(0)
    time = random.uniform(0, 4, 110)
    height = 10 * np.exp(-0.6 * time) * np.cos(5 * time) + random.normal(0, 0.45, time.size)
    return pd.DataFrame({"time (s)": time}), pd.Series(height, name="deflection (mm)")


def spirals(seed=0):
    random = np.random.default_rng(seed)
    arm, radius = np.arange(300) % 3, np.sqrt(random.uniform(0.01, 1, 300))
    angle = 2 * np.pi * arm / 3 + 5 * radius + random.normal(0, 0.4, 300)
    X = pd.DataFrame({"east": radius * np.cos(angle), "north": radius * np.sin(angle)})
    return X, pd.Series(np.array(["A", "B", "C"])[arm], name="arm")


def screenshot_of_a_report(browser):
    with TemporaryDirectory() as folder:
        report = Path(folder, "report.html")
        outputs = ["--out", f"{folder}/model.json", "--report", str(report)]
        run(["fit", HEAT_SINK, "--target", "temperature_C", *outputs])
        page = browser.new_page(viewport={"width": 980, "height": 1040})
        page.goto(report.as_uri())
        page.screenshot(path=HERE / "report.png")
    shrink("report.png")


def screenshots_of_the_playground(browser):
    listener = server.listen(0)
    Thread(target=server.serve, args=[listener, None], daemon=True).start()
    address = f"http://{server.HOST}:{listener.getsockname()[1]}/"
    for name, settings, stages in [
        ("playground.png", "data=spirals&noise=0.1&alpha=0.0001&epochs=2000", 0),
        ("playground-walk.png", "data=xor&epochs=500", 5),
    ]:
        page = browser.new_page(viewport={"width": 1366, "height": 720})
        page.goto(f"{address}#{settings}")
        page.get_by_text("Press Play").wait_for()
        page.click("#play")
        page.get_by_text("Paused at").wait_for(timeout=120_000)
        if stages:
            page.click("#open-walk")
        for _ in range(stages):
            page.click("#next")
        page.locator("#result[aria-busy=false]").wait_for()
        page.screenshot(path=HERE / name)

    page = browser.new_page(viewport={"width": 1366, "height": 1000})
    page.goto(address)
    page.get_by_text("Press Play").wait_for()
    page.set_input_files("#file", HEAT_SINK)
    page.click("#open-fit")
    page.select_option("#fit-target", "temperature_C")
    page.click("#start-fit")
    page.locator("#fitted").wait_for(timeout=300_000)
    page.locator("#fit").screenshot(path=HERE / "playground-fit.png")
    shrink("playground-fit.png")


def python_blocks(page):
    return re.findall(r"```python\n(.*?)```", (HERE.parent / page).read_text(), re.S)


def picture_of_the_formula():
    """From the guide's own code."""
    exec(python_blocks("knowledge.md")[0], guide := {})
    X, y, line = guide["X"], guide["y"], pd.DataFrame({"T": np.linspace(300, 420, 200), "pH": 6})
    figure = Figure((10, 3.7), layout="constrained")
    models = {"With the formula": guide["model"], "Without it": glassnet.fit(X, y)}
    for ax, (title, model) in zip(figure.subplots(1, 2, sharey=True), models.items(), strict=True):
        ax.scatter(X["T"], y, 10, style.GREY, label="rows, at any pH")
        ax.fill_between(line["T"], *model.interval(line), color=style.RED, alpha=0.2, linewidth=0)
        ax.plot(
            line["T"], model.predict(line), color=style.RED, label="model at pH 6, with 95% band"
        )
        ax.plot(line["T"], guide["true_rate"](line["T"], 6), "--", color=style.INK, label="truth")
        style.axes(ax).set(title=title, xlabel="T (K)", yscale="log", ylim=(0.008, 12))
    figure.axes[0].set_ylabel("rate")
    figure.axes[0].legend(fontsize="small")
    save(figure, "formula.png", 110)


def pictures_of_the_campaign(browser):
    """From the guide's own code."""
    blocks = python_blocks("campaign.md")
    with TemporaryDirectory() as folder:
        shutil.copytree("examples", Path(folder, "examples"))
        with chdir(folder):
            exec("\n".join(blocks), guide := {})
        page = browser.new_page(viewport={"width": 1120, "height": 1090})
        page.goto(Path(folder, "heat_sink.html").as_uri())
        typed = {"sd.air_speed_m_s": "0.3", "sd.fin_height_mm": "1", "max.temperature_C": "50"}
        for name, text in typed.items():
            page.fill(f"[name='{name}']", text)
        for slot, text in enumerate(["3.5", "18", "28"]):
            page.fill(f"#input-{slot}", text)
        page.locator("#profile[aria-busy=false]").wait_for()
        page.screenshot(path=HERE / "what-if.png")
    shrink("what-if.png")

    figure = Figure((12, 3.7), layout="constrained")
    left, middle, right = figure.subplots(1, 3, gridspec_kw={"wspace": 0.06})
    plot.interactions(guide["model"], guide["X"][:45], target="temperature_C", ax=left)
    plot.front(guide["front"], ax=middle)
    first, later = guide["y"][:45], guide["y"][45:]
    for runs, colour, name in [(first, style.GREY, "first runs"), (later, style.RED, "suggested")]:
        right.scatter(runs["mass_g"], runs["temperature_C"], 18, colour, label=name)
    right.axhline(50, color=style.INK, linewidth=0.8, linestyle="--", label="the limit")
    style.axes(right).set(xlabel="mass_g", ylabel="temperature_C", xlim=(50, 400), ylim=(38, 75))
    right.legend(fontsize="small")
    titles = ["What matters", "What can be had", "What to try next"]
    for ax, title in zip((left, middle, right), titles, strict=True):
        ax.set_title(title)
    save(figure, "campaign.png", 130)


def main():
    run(["demo", "sine", "--out", str(HERE / "sine.png")])
    shrink("sine.png")
    run(["demo", "xor", "--out", str(HERE / "xor.gif")])
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium") or shutil.which("chromium-headless-shell")
        browser = playwright.chromium.launch(executable_path=chromium)
        screenshot_of_a_report(browser)
        screenshots_of_the_playground(browser)
        pictures_of_the_campaign(browser)
    picture_of_the_formula()
    for name in STUDIES:
        run(["study", name, "--out", str(HERE / f"study-{name}.png")])
        shrink(f"study-{name}.png")

    sine = demos.run_demo(demos.SINE, *datasets.sine(), {})
    xor = demos.run_demo(demos.GATE, *datasets.gate(), {})
    table = glassnet.read_table(HEAT_SINK)
    X, y = table.drop(columns="temperature_C"), table["temperature_C"]
    sink = glassnet.fit(X[:300], y[:300])
    spring, arms = glassnet.fit(*ringing()), glassnet.fit(*spirals())

    figure = Figure((7, 3.8), layout="constrained")
    plot.units(sine.network, {"x": sine.X[:, 0]}, ax=figure.add_subplot())
    save(figure, "units.png", 100)

    figure = Figure((12, 3.7), layout="constrained")
    spacing = {"width_ratios": [4.4, 3.4, 4], "wspace": 0.06}
    left, middle, right = figure.subplots(1, 3, gridspec_kw=spacing)
    plot.curve(spring, *ringing(), ax=left).set_title("A curve, with its error band")
    plot.surface(arms, *spirals(), ax=middle).set_title("Classes, with their doubt")
    plot.network(xor.network, ax=right).set_title("Every weight in plain sight")
    save(figure, "overview.png", 130)

    gallery = [
        (plot.curve, spring, *ringing()),
        (plot.surface, arms, *spirals()),
        (plot.predicted, sink, X[300:], y[300:]),
        (plot.residuals, sink, X[300:], y[300:]),
        (plot.confusion, arms, *spirals(seed=1)),
        (plot.calibration, arms, *spirals(seed=1)),
        (plot.importance, sink, X[300:], y[300:]),
        (plot.effect, sink, X, "fins"),
        (plot.waterfall, sink, X, 1),
        (plot.network, xor.network),
        (plot.loss, xor.history),
        (plot.units, sine.network, {"x": sine.X[:, 0]}),
    ]
    figure = Figure((14.5, 13), layout="constrained")
    for ax, (draw, *arguments) in zip(figure.subplots(4, 3).flat, gallery, strict=True):
        draw(*arguments, ax=ax).set_title(draw.__name__, family="monospace", weight="bold")
    save(figure, "gallery.png", 90)


if __name__ == "__main__":
    main()
