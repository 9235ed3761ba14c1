"""The command line: the only part of glassnet that exits, or prints unasked."""

import gc
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from cyclopts import App, CycloptsError, Parameter, UnusedCliTokensError

from glassnet import __version__
from glassnet.cli import terminal
from glassnet.errors import GlassnetError, InputError
from glassnet.notes import worded_for_command_line

DONE, FAILED, BAD_INPUT = 0, 1, 2
_OBJECTS_BETWEEN_COLLECTIONS = 100_000

# Each is a function, in a module of its own name or of `_MODULES`, imported only when it is used.
_MODULES = {"score": "predict", "study": "demo", "invert": "predict", "propagate": "optimize"}
COMMANDS = {
    "fit": "Fit a model to a table, and save it.",
    "predict": "Add a model's predictions to a table.",
    "score": "Measure a model's error on a table.",
    "optimize": "Find the inputs at which a model best meets a goal.",
    "propagate": "Find the spread and the yield at a setting whose inputs scatter.",
    "invert": "Find an input from measured targets, as from a calibration curve.",
    "suggest": "Choose the next experiments, as rows to fill in.",
    "inspect": "Show a table as it was read, or what a model holds.",
    "export": "Write a model as code, ONNX, an FMU, a workbook, equations or a what-if page.",
    "demo": "Run a classic experiment, sine or xor, and draw it.",
    "study": "Answer a classic question about training, from hundreds of runs.",
    "sweep": "Train a network for every combination of some settings and seeds.",
    "explain": "Work through one step of backpropagation, in numbers.",
    "playground": "Open a page on which to build a network, and watch it learn.",
}


def _build_app() -> App:
    app = App(
        name="glassnet",
        help="Small neural networks that fit fast, fit well with no tuning, and show their work.",
        version=__version__,
        help_format="plaintext",
        help_formatter="plain",
        default_parameter=Parameter(negative_iterable=(), show_default=False, json_list=False),
        print_error=False,
        exit_on_error=False,
        suppress_keyboard_interrupt=False,
        result_action="return_value",
    )
    for order, (name, summary) in enumerate(COMMANDS.items()):
        module = _MODULES.get(name, name)
        app.command(f"glassnet.cli.{module}:{name}", name=name, help=summary, sort_key=order)
    return app


def run(arguments: Sequence[str]) -> int:
    """Run one command, and return its exit status."""
    try:
        with terminal.log_as_notes(), worded_for_command_line():
            try:
                _build_app()(list(arguments))
            except GlassnetError:
                sys.stdout.flush()  # a command that fails may have printed a result first
                raise
        sys.stdout.flush()
    except UnusedCliTokensError as error:
        advice = (
            "check the flags' spelling, quote names with spaces, and give a flag for each value"
        )
        return _fail(BAD_INPUT, f"did not expect {' '.join(error.unused_tokens or ())!r}: {advice}")
    except (CycloptsError, InputError) as error:
        return _fail(BAD_INPUT, " ".join(str(error).splitlines()))
    except GlassnetError as error:
        return _fail(FAILED, str(error))
    except BrokenPipeError:
        return _fail(FAILED, "the output was closed before all of it was written")
    except OSError as error:
        return _fail(FAILED, f"cannot write the output: {error.strerror or error}")
    except MemoryError:
        return _fail(FAILED, "there is not enough memory: use fewer rows or a smaller network")
    return DONE


def _fail(status: int, message: str) -> int:
    """Print an error message, and return the exit status."""
    terminal.tell(f"error: {message}")
    return status


def main() -> NoReturn:
    """Run the `glassnet` program, and exit with its status."""
    # The libraries make millions of lasting objects, and visiting them took a sixth of a fit.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        terminal.exit_soon_after_signal()
        terminal.configure_stdout()
        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        terminal.exit_now()
    if status != DONE:
        # Python would try again, on its way out, to write what a full disk or closed pipe refused.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    gc.freeze()  # or Python would visit them all once more, on its way out
    sys.exit(status)
