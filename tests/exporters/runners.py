"""Run each kind of export for real. A runner takes a model's file and slots, and gives outputs."""

import importlib.util
import json
import math
import os
import re
import shutil
import subprocess
import sys
import zipfile
from xml.sax.saxutils import escape

import numpy as np
import pytest
from python_calamine import CalamineWorkbook

STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic", "-Wshadow", "-Wconversion"]
GCC, GPP = ["gcc", "-std=c99", *STRICT], ["g++", "-std=c++11", "-x", "c++", *STRICT]


def need(name, found):
    if not found:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is not installed")


def library(name):
    need(name, importlib.util.find_spec(name))
    return importlib.import_module(name)


def call(command, stdin=None, **options):
    need(command[0], shutil.which(command[0]))
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_c(path, slots, real="double", flags=()):
    main = path.with_name("main.c")
    main.write_text(
        f'#include <stdio.h>\n#include "{path.stem}.h"\n'
        "int main(void) {\n"
        f"    {real} in[MODEL_INPUTS], out[MODEL_OUTPUTS];\n"
        "    double x;\n"
        '    for (int k = 0; scanf("%lf", &x) == 1; k++) {\n'
        f"        in[k % MODEL_INPUTS] = ({real})x;\n"
        "        if ((k + 1) % MODEL_INPUTS) continue;\n"
        "        model_predict(in, out);\n"
        '        for (int j = 0; j < MODEL_OUTPUTS; j++) printf("%.17g ", (double)out[j]);\n'
        "    }\n"
        "}\n"
    )
    call([*GCC, *flags, main, path, "-lm", "-o", path.with_name("main")])
    printed = call([str(path.with_name("main"))], " ".join(map(repr, slots.ravel().tolist())))
    return np.array(printed.split(), float).reshape(len(slots), -1)


def as_json(slots):
    return json.dumps(slots.tolist()).replace("NaN", "null")


def run_python(path, slots):
    script = (
        f"import json, runpy; predict = runpy.run_path({str(path)!r})['predict'];"
        "print(json.dumps([predict(row) for row in json.loads(input())]))"
    )
    # -S leaves out every installed package.
    return json.loads(call([sys.executable, "-I", "-S", "-Werror", "-c", script], as_json(slots)))


def run_javascript(path, slots):
    path.with_name("package.json").write_text('{"type": "module"}')
    script = (
        f"import {{ predict }} from {json.dumps(path.as_uri())};"
        f"console.log(JSON.stringify({as_json(slots)}.map((row) => predict(row))));"
    )
    return json.loads(call(["node", "--input-type=module"], script))


def run_onnx(path, slots):
    library("onnx").checker.check_model(path, full_check=True)
    runtime = library("onnxruntime")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    session = runtime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    (given,) = session.get_inputs()
    return session.run(None, {given.name: slots})[0]


def work_equations(path, rows):
    """Follow the text as a reader would, for rows of numbers and labels (None if missing)."""
    text = path.read_text(encoding="utf-8")
    equations = re.sub(r"\n {3,}", " ", text[text.index("\n\nOutputs\n") :])
    equations = re.findall(r"^  (\w+)(?:\((.*?)\))? = (.*)", equations, re.MULTILINE)
    markers = [float(x) for x in re.findall(r" or (\S+)(?= or| is missing\.)", text)]
    # A reader's exp(900) does not overflow.
    known = {name: getattr(np, name) for name in ("exp", "log", "tanh", "sin")} | {
        "asinh": math.asinh
    }
    results = []
    for row in rows:
        names = known | {f"x{k}": None if x in markers else x for k, x in enumerate(row, 1)}
        names = {k: None if x == "never seen" else x for k, x in names.items()}
        for name, arguments, formula in equations:
            while filled := re.fullmatch(r"(.*), where a missing (\w+) counts as (.*)", formula):
                formula, x, fill = filled.groups()
                formula = f"(lambda {x}: {formula})({fill} if {x} is None else {x})"
            formula = formula.replace(" is missing, else", " is None else")
            if flag := re.fullmatch(r"(.* else 1 if \w+) is (.*), else 0", formula):
                formula = f"{flag[1]} == {flag[2]} else 0"
            with np.errstate(over="ignore"):
                names[name] = eval(
                    f"lambda {arguments}: {formula}" if arguments else formula, names
                )
        outputs = sorted(int(name[1:]) for name in names if re.fullmatch(r"y\d+", name))
        results.append([names[f"y{k}"] for k in outputs])
    return results


def front_sheet(path):
    return CalamineWorkbook.from_path(path).get_sheet_by_name("Predict").to_python(False)


def predictions_on(front):
    """The rows between the heading Prediction and the gap above the inputs."""
    labels = [row[0] for row in front]
    return front[labels.index("Prediction") + 1 : labels.index("Inputs") - 1]


def type_into(path, typed, copy):
    """Save a copy with these inputs, and with no stored result of any formula."""
    first = [row[0] for row in front_sheet(path)].index("Inputs") + 2

    def cell(match):
        if not 0 <= (slot := int(match[1]) - first) < len(typed):
            return match[0]
        start, value = f'<c r="B{match[1]}"', typed[slot]
        if isinstance(value, str):
            return f'{start} t="inlineStr"><is><t xml:space="preserve">{escape(value)}</t></is></c>'
        if isinstance(value, bool):
            return f'{start} t="b"><v>{value:d}</v></c>'
        return f"{start}/>" if value is None else f"{start}><v>{value!r}</v></c>"

    with zipfile.ZipFile(path) as old, zipfile.ZipFile(copy, "w") as new:
        for name in old.namelist():
            text = re.sub(r"</f><v>.*?</v>", "</f>", old.read(name).decode(), flags=re.DOTALL)
            if name.endswith("sheet1.xml"):
                text = re.sub(r'<c r="B(\d+)"[^>/]*>.*?</c>', cell, text)
            new.writestr(name, text)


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
