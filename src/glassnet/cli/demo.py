"""`glassnet demo` and `study`: train the classic sine and XOR networks, once or many times."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from glassnet import vocabulary
from glassnet.cli.flags import NO_SETTINGS, Json, TrainingFlags, choice
from glassnet.cli.outputs import STILLS, check_model, check_picture, save_figure, writing
from glassnet.cli.terminal import aligned, note, progress_bar, show, show_json
from glassnet.errors import InputError

if TYPE_CHECKING:
    from glassnet.teaching.demos import DemoResult

_PICTURES = {"sine": "sine.png", "xor": "xor.gif"}

_MOST_SEEDS = 10_000


def demo(
    name: str,
    /,
    *,
    out: str | None = None,
    save: str | None = None,
    gate: Annotated[str | None, choice(vocabulary.GATES, "What the xor demo learns")] = None,
    json: Json = False,
    settings: TrainingFlags = NO_SETTINGS,
) -> None:
    """Run a classic experiment, and draw it.

    Args:
        name: sine (a 1-5-1 network learns sin x) or xor (a 2-2-1 network).
        out: The picture, a .gif or a still (default sine.png or xor.gif).
        save: Where to save the trained network as a model.
    """
    name, given = vocabulary.one_of("the demo", name, tuple(_PICTURES)), settings.given()
    if gate is not None and name != "xor":
        raise InputError("--gate is for the xor demo")
    gate = vocabulary.one_of("gate", gate or "xor", vocabulary.GATES)
    if isinstance(given.get("validation"), str):
        raise InputError("a demo has its own data: give --validation a fraction, not a file")
    if out is None and not json:
        out = _PICTURES[name] if gate == "xor" else f"{gate}.gif"
    _check_outputs(out, save)

    from glassnet import datasets
    from glassnet.teaching import demos

    classic, data = (
        (demos.SINE, datasets.sine()) if name == "sine" else (demos.GATE, datasets.gate(gate))
    )
    with progress_bar() as progress:
        outcome = demos.run_demo(classic, *data, given, lambda done: progress(done, "training"))
    shape, history = "-".join(map(str, outcome.network.sizes)), outcome.history
    title = f"A {shape} network learns {'sin x' if name == 'sine' else gate.upper()}"
    title += f" with {outcome.solver}"
    result, text = _sine_result(outcome) if name == "sine" else _gate_result(outcome, gate, given)
    _save_outputs(outcome, title, out, save)
    loss = outcome.network.loss(*data, given.get("loss", "squared_error"))
    if json:
        run = {"epochs": len(history.loss), "loss": loss, "stop_reason": history.stop_reason}
        show_json(result | run | {"out": out})
    else:
        show(f"{title}: a loss of {loss:.3g} after {len(history.loss):,} epochs.\n\n{text}")


def _check_outputs(out: str | None, save: str | None) -> None:
    if out is not None:
        check_picture("--out", out, (*STILLS, ".gif"))
    if out is not None and save is not None and Path(out).resolve() == Path(save).resolve():
        raise InputError("--out and --save are the same file: choose another for one of them")
    if save is not None:
        check_model("--save", save)


def _sine_result(outcome: "DemoResult") -> tuple[dict[str, Any], str]:
    """Return the sine demo's result, as JSON fields and as text."""
    from glassnet.teaching.demos import sine_rmse

    rmse = sine_rmse(outcome.network)
    advice = f"\n{outcome.history.message}" if rmse > 0.05 else ""
    return {"rmse": rmse}, f"RMSE against sin x, on 1,000 points: {rmse:.3g}{advice}"


def _gate_result(
    outcome: "DemoResult", gate: str, given: dict[str, Any]
) -> tuple[dict[str, Any], str]:
    """Return a gate demo's result, as JSON fields and as text."""
    from glassnet.teaching.demos import gate_diagnosis, solved

    rows = [
        [f"{first:g}", f"{second:g}", f"{wanted:g}", f"{output:.4f}"]
        for (first, second), wanted, output in zip(
            outcome.X, outcome.y, outcome.outputs, strict=True
        )
    ]
    table, verdict = (
        aligned([["x1", "x2", gate.upper(), "output"], *rows]),
        gate_diagnosis(outcome, gate, given),
    )
    result = {"outputs": outcome.outputs.tolist(), "solved": solved(outcome), "verdict": verdict}
    return result, f"{table}\n\n{verdict}"


def _save_outputs(outcome: "DemoResult", title: str, out: str | None, save: str | None) -> None:
    if save is not None:
        from glassnet.model import Model

        with writing(save):
            Model.from_network(outcome.network).save(save)
        note(f"saved the model as {save}")
    if out is not None:
        from glassnet.teaching.pictures import save_picture

        with writing(out):
            save_picture(outcome, title, out)
        note(f"saved the picture as {out}")


def study(name: str, /, *, out: str | None = None, seeds: int = 256, json: Json = False) -> None:
    """Answer a classic question about training, from hundreds of runs on the sine and XOR.

    Args:
        name: epochs, init, learning-rate, solvers or width.
        out: The picture (default NAME.png).
        seeds: The number of starts for each setting (default 256).
    """
    name = vocabulary.one_of("the study", name, vocabulary.STUDIES)
    seeds = vocabulary.whole_number("--seeds", seeds, 4, _MOST_SEEDS)
    if out is None and not json:
        out = f"{name}.png"
    if out is not None:
        check_picture("--out", out, STILLS)

    from glassnet.teaching.studies.experiment import ExperimentRunner
    from glassnet.teaching.studies.questions import STUDIES

    with progress_bar() as progress:
        result = STUDIES[name](ExperimentRunner(seeds, progress))
    if json:
        facts = {"study": name, "seeds": seeds, "table": result.table}
        show_json(facts | {"conclusion": result.conclusion, "out": out})
    else:
        heading = f"{result.question} {seeds:,} seeds for each row."
        show(f"{heading}\n\n{aligned(result.cells())}\n\n{result.conclusion}")
    if out is not None:
        save_figure(result.figure(seeds), out)
