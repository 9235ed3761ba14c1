"""The time of one prediction: exported C, beside onnxruntime and scikit-learn's `predict`.

    python benchmarks/exports.py

All compute the same network on one core, one row a call, scaling included. C is timed in a loop
of its own, and the others from Python, as they are used. It needs gcc, onnx and onnxruntime.
"""

import subprocess
import timeit
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnxruntime
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import glassnet
from glassnet.model.blend import Member
from glassnet.model.model import state_of
from glassnet.model.single_network import scaled_inputs
from glassnet.model.state import ModelState

INPUTS = 8
SHAPES = (((10,), "tanh"), ((20, 20), "tanh"), ((100,), "relu"), ((64, 64, 64), "relu"))
LOOP = """
#include <stdio.h>
#include <time.h>
#include "model.h"
int main(void) {
    REAL in[] = {ROW}, out[1];
    double best = 1e9;
    for (int repeat = 0; repeat < 7; repeat++) {
        clock_t start = clock();
        for (int call = 0; call < 5000; call++) model_predict(in, out);
        double each = (double)(clock() - start) / CLOCKS_PER_SEC / 5000;
        if (each < best) best = each;
    }
    printf("%.17g %g", (double)out[0], best);
}
"""


def twins(X, hidden, activation):
    """A scikit-learn pipeline, and a model with its scaling and its weights."""
    mlp = MLPRegressor(hidden_layer_sizes=hidden, activation=activation, max_iter=3, random_state=0)
    pipeline = make_pipeline(StandardScaler(), mlp).fit(X, np.sin(X).sum(axis=1))
    network = glassnet.Network([INPUTS, *hidden, 1], activation)
    for layer, (weights, biases) in enumerate(zip(mlp.coefs_, mlp.intercepts_, strict=True)):
        network.weights[layer], network.biases[layer] = weights, biases
    bare = state_of(glassnet.Model.from_network(network))
    names = [column.name for column in bare.schema.inputs]
    member = Member(network, scaled_inputs(names, pipeline[0].mean_, pipeline[0].scale_))
    return pipeline, glassnet.Model(
        ModelState.of_network(bare.schema, member, bare.decoder, bare.domain)
    )


def in_python(call):
    return np.ravel(call())[0], min(timeit.repeat(call, number=300, repeat=7)) / 300


def in_c(model, row, precision, folder):
    glassnet.export(model, folder / "model.c", precision=precision)
    (folder / "main.c").write_text(LOOP)
    real = "float" if precision == "float32" else "double"
    defines = [f"-DREAL={real}", f"-DROW={','.join(map(repr, row[0].tolist()))}"]
    compiling = ["gcc", "-O3", "-march=native", *defines, "main.c", "model.c", "-lm"]
    subprocess.run(compiling, cwd=folder, check=True)
    return tuple(map(float, subprocess.check_output([folder / "a.out"]).split()))


def in_onnxruntime(model, row, folder):
    glassnet.export(model, folder / "model.onnx", precision="float32")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(folder / "model.onnx", options)
    given = {"inputs": row.astype(np.float32)}
    return in_python(lambda: session.run(None, given))


def compare(X, hidden, activation, folder):
    pipeline, model = twins(X, hidden, activation)
    row = X[:1]
    figures = [
        in_c(model, row, "float64", folder),
        in_c(model, row, "float32", folder),
        in_onnxruntime(model, row, folder),
        in_python(lambda: pipeline.predict(row)),
    ]
    answers, seconds = np.array(figures).T
    np.testing.assert_allclose(answers, answers[-1], atol=1e-5)
    times = " | ".join(f"{1e6 * taken:.3g}" for taken in seconds)
    ratios = f"{seconds[2] / seconds[1]:.1f}× | {seconds[3] / seconds[0]:.0f}×"
    print(f"| {'-'.join(map(str, model.networks[0].sizes))}, {activation} | {times} | {ratios} |")


def main():
    warnings.simplefilter("ignore", ConvergenceWarning)
    X = np.random.default_rng(0).normal(3, 2, (200, INPUTS))
    print(
        "| µs a prediction | C, double | C, float | onnxruntime, float | scikit-learn "
        "| onnxruntime ÷ C float | scikit-learn ÷ C double |\n|---|---|---|---|---|---|---|"
    )
    with TemporaryDirectory() as folder, threadpool_limits(1):
        for hidden, activation in SHAPES:
            compare(X, hidden, activation, Path(folder))


if __name__ == "__main__":
    main()
