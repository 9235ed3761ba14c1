"""Run each kind of export for real.

A runner takes a model's file and slots. It gives the outputs and, beside them, any bounds and flag.
"""

import importlib.util
import json
import math
import re
import shutil
import subprocess
import sys
import zipfile
from xml.sax.saxutils import escape

import numpy as np
from programs import need
from python_calamine import CalamineWorkbook
from xlsxwriter.utility import xl_rowcol_to_cell

STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-Wshadow", "-Wconversion"]
GCC, GPP = ["gcc", "-std=c99", *STRICT], ["g++", "-std=c++11", "-x", "c++", *STRICT]
FUNCTIONS = ["predict", "interval", "unfamiliar"]


def library(name):
    need(name, importlib.util.find_spec(name))
    return importlib.import_module(name)


def call(command, stdin=None, **options):
    need(command[0], shutil.which(command[0]))
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_c(path, slots, real="double", flags=()):
    declared = path.with_suffix(".h").read_text()
    show = 'for (int j = 0; j < MODEL_OUTPUTS; j++) printf("%.17g ", (double){}[j]);'.format
    calls = {
        "model_predict": f"model_predict(in, out); {show('out')}",
        "model_interval": f"{real} high[MODEL_OUTPUTS]; model_interval(in, out, high);\n"
        f"{show('out')}\n{show('high')}",
        "model_unfamiliar": 'printf("%d ", model_unfamiliar(in));',
    }
    main = path.with_name("main.c")
    main.write_text(
        f'#include <stdio.h>\n#include "{path.stem}.h"\n'
        "int main(void) {\n"
        f"    {real} in[MODEL_INPUTS], out[MODEL_OUTPUTS];\n"
        "    double x;\n"
        '    for (int k = 0; scanf("%lf", &x) == 1; k++) {\n'
        f"        in[k % MODEL_INPUTS] = ({real})x;\n"
        "        if ((k + 1) % MODEL_INPUTS) continue;\n"
        + "".join(f"{code}\n" for name, code in calls.items() if name in declared)
        + "    }\n}\n"
    )
    call([*GCC, *flags, main, path, "-lm", "-o", path.with_name("main")])
    printed = call([str(path.with_name("main"))], " ".join(map(repr, slots.ravel().tolist())))
    return np.array(printed.split(), float).reshape(len(slots), -1)


def as_json(slots):
    return json.dumps(slots.tolist()).replace("NaN", "null")


def side_by_side(rows):
    return np.array([np.hstack([np.ravel(part) for part in row]) for row in rows], float)


def run_python(path, slots):
    script = (
        f"import json, runpy; names = runpy.run_path({str(path)!r});"
        f"functions = [names[name] for name in {FUNCTIONS} if name in names];"
        "print(json.dumps([[f(row) for f in functions] for row in json.loads(input())]))"
    )
    # -S leaves out every installed package.
    command = [sys.executable, "-I", "-S", "-Werror", "-c", script]
    return side_by_side(json.loads(call(command, as_json(slots))))


def run_javascript(path, slots):
    path.with_name("package.json").write_text('{"type": "module"}')
    script = (
        f"import * as model from {json.dumps(path.as_uri())};"
        f"const functions = {FUNCTIONS}.flatMap((name) => model[name] ?? []);"
        f"console.log(JSON.stringify({as_json(slots)}.map((row) => functions.map((f) => f(row)))));"
    )
    return side_by_side(json.loads(call(["node", "--input-type=module"], script)))


def octave(folder, script):
    return call(["octave-cli", "--norc", "--quiet", "--eval", script], cwd=folder)


def run_octave(path, slots):
    rows = "; ".join(" ".join(map(repr, row)) for row in slots.tolist())
    script = (
        f"results = cell(1, nargout('{path.stem}')); [results{{:}}] = {path.stem}([{rows}]);"
        "fprintf('%.17g ', [results{:}]');"
    )
    return np.array(octave(path.parent, script).split(), float).reshape(len(slots), -1)


def run_onnx(path, slots):
    library("onnx").checker.check_model(path, full_check=True)
    runtime = library("onnxruntime")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    session = runtime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    (given,) = session.get_inputs()
    return np.column_stack(session.run(None, {given.name: slots}))


def as_python(arguments, formula):
    while filled := re.fullmatch(r"(.*), where a missing (\w+) counts as (.*)", formula):
        formula, x, fill = filled.groups()
        formula = f"(lambda {x}: {formula})({fill} if {x} is None else {x})"
    formula = formula.replace(" is missing, else", " is None else")
    formula = re.sub(r"(else 1 if \w+) is (.*?), else 0(?=\)|$)", r"\1 == \2 else 0", formula)
    return compile(f"lambda {arguments}: {formula}" if arguments else formula, "equation", "eval")


def work_equations(path, rows):
    """Follow the text as a reader would, for rows of numbers and labels (None if missing)."""
    text = path.read_text(encoding="utf-8")
    equations = re.sub(r"\n {3,}", " ", text[text.index("\n\nOutputs\n") :])
    equations = re.findall(r"^  (\w+)(?:\((.*?)\))? = (.*)", equations, re.MULTILINE)
    markers = [float(x) for x in re.findall(r" or (\S+)(?= or| is missing\.)", text)]
    # A reader's exp(900) does not overflow.
    known = {name: getattr(np, name) for name in ("exp", "log", "tanh", "sin", "sqrt")} | {
        name: getattr(math, name) for name in ("asinh", "atan2", "hypot", "nan")
    }
    steps = [(name, as_python(arguments, formula)) for name, arguments, formula in equations]
    results = []
    for row in rows:
        names = known | {f"x{k}": None if x in markers else x for k, x in enumerate(row, 1)}
        names = {k: None if x == "never seen" else x for k, x in names.items()}
        with np.errstate(over="ignore"):
            for name, code in steps:
                names[name] = eval(code, names)
        ends = (rf"{end}\d+" for end in ("y", "low", "high", "unfamiliar"))
        results.append([names[name] for end in ends for name in names if re.fullmatch(end, name)])
    return results


def front_sheet(path):
    return (
        CalamineWorkbook.from_path(path)
        .get_sheet_by_name("Predict", load_merged_cells=False)
        .to_python(False)
    )


def predictions_on(front):
    """The rows between the heading Prediction and the gap above the inputs."""
    labels = [row[0] for row in front]
    return front[labels.index("Prediction") + 1 : labels.index("Inputs") - 1]


def type_into(path, typed, copy):
    """Save a copy with these inputs, and with no stored result of any formula."""
    first = [row[0] for row in front_sheet(path)].index("Inputs") + 2
    retyped(path, "sheet1.xml", {f"B{row}": value for row, value in enumerate(typed, first)}, copy)


def retyped(path, sheet, typed, copy):
    def cell(match):
        if match[1] not in typed:
            return match[0]
        start, value = f'<c r="{match[1]}"', typed[match[1]]
        if isinstance(value, str):
            return f'{start} t="inlineStr"><is><t xml:space="preserve">{escape(value)}</t></is></c>'
        if isinstance(value, bool):
            return f'{start} t="b"><v>{value:d}</v></c>'
        return f"{start}/>" if value is None else f"{start}><v>{value!r}</v></c>"

    with zipfile.ZipFile(path) as old, zipfile.ZipFile(copy, "w") as new:
        for name in old.namelist():
            text = re.sub(r"</f><v>.*?</v>", "</f>", old.read(name).decode(), flags=re.DOTALL)
            if name.endswith(sheet):
                text = re.sub(r'<c r="(\w+)"[^>/]*(?:/>|>.*?</c>)', cell, text)
            new.writestr(name, text)


def fill_cases(path, rows, copy):
    """The same, with these rows of inputs on the sheet Cases."""
    typed = {
        xl_rowcol_to_cell(row, column): value
        for row, values in enumerate(rows, 1)
        for column, value in enumerate(values)
    }
    retyped(path, "sheet4.xml", typed, copy)


def recalculate(folder):
    """Have LibreOffice open and save every workbook in a folder. Return the folder of results."""
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    books = sorted(folder.glob("*.xlsx"))
    call(
        [
            "soffice",
            profile,
            "--headless",
            "--convert-to",
            "xlsx",
            "--outdir",
            folder / "done",
            *books,
        ]
    )
    return folder / "done"
