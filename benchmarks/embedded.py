"""Flash, stack and instructions for one prediction on a Cortex-M0 and M4F, beside emlearn.

    python benchmarks/embedded.py

Each network is linked alone with -Os against newlib-nano, so flash counts the maths library and
the compiler's routines too. The Unicorn emulator runs it and counts instructions, which are not
cycles. emlearn has no scaling, so its network has the scaling folded into the weights.
It needs gcc-arm-none-eabi, libnewlib-arm-none-eabi, emlearn, pyelftools and unicorn.
"""

import re
import subprocess
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import emlearn
import numpy as np
import unicorn
from elftools.elf.elffile import ELFFile
from sklearn.exceptions import ConvergenceWarning
from unicorn import arm_const as arm

import glassnet

SHAPES = ((1, (4,), "tanh"), (8, (40,), "tanh"), (8, (40,), "relu"), (8, (20, 20), "tanh"))
CORES = {
    "M0": (["-mcpu=cortex-m0"], arm.UC_CPU_ARM_CORTEX_M0),
    "M4F": (["-mcpu=cortex-m4", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"], arm.UC_CPU_ARM_CORTEX_M4),
}
ROWS = 5
MEMORY, INPUTS, OUTPUTS, RETURN, STACK_TOP, STACK_BYTES = (
    2**20,
    0xE0000,
    0xE1000,
    0x100,
    0xF0000,
    2**14,
)
EMLEARN_ENTRY = """
void model_predict(const float *inputs, float *outputs)
{
    eml_net_regress(&net, inputs, %d, outputs, 1);
}
"""


def link(folder, core):
    options = [
        "-mthumb",
        "-Os",
        "-ffunction-sections",
        "-fdata-sections",
        f"-I{emlearn.includedir}",
    ]
    bare = ["-nostartfiles", "--specs=nano.specs", "-Wl,--gc-sections,--entry=model_predict"]
    command = ["arm-none-eabi-gcc", *CORES[core][0], *options, *bare, "model.c", "-lm"]
    subprocess.run(command, cwd=folder, check=True)
    return folder / "a.out"


def emulate(program, core, rows):
    """Return the outputs, the deepest stack in bytes, and the mean count of instructions."""
    machine = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB | unicorn.UC_MODE_MCLASS)
    machine.ctl_set_cpu_model(CORES[core][1])
    machine.mem_map(0, MEMORY)
    with program.open("rb") as file:
        elf = ELFFile(file)
        for segment in elf.iter_segments("PT_LOAD"):
            machine.mem_write(segment["p_vaddr"], segment.data())
    executed, outputs = [], []
    machine.hook_add(unicorn.UC_HOOK_CODE, lambda _, address, *rest: executed.append(address))
    machine.mem_write(STACK_TOP - STACK_BYTES, b"\xa5" * STACK_BYTES)
    registers = arm.UC_ARM_REG_R0, arm.UC_ARM_REG_R1, arm.UC_ARM_REG_SP, arm.UC_ARM_REG_LR
    for row in rows:
        machine.mem_write(INPUTS, row.tobytes())
        for register, value in zip(
            registers, (INPUTS, OUTPUTS, STACK_TOP, RETURN | 1), strict=True
        ):
            machine.reg_write(register, value)
        machine.emu_start(elf["e_entry"] | 1, RETURN)
        outputs.append(np.frombuffer(machine.mem_read(OUTPUTS, 4), row.dtype)[0])
    stack = len(machine.mem_read(STACK_TOP - STACK_BYTES, STACK_BYTES).lstrip(b"\xa5"))
    return np.array(outputs), stack, len(executed) / len(rows)


def write_source(kind, estimator, X, folder):
    """Return the rows as that code takes them, and what its outputs are multiplied by."""
    if kind == "emlearn":
        activations = [estimator.activation] * (len(estimator.coefs_) - 1) + ["identity"]
        layers = activations, estimator.coefs_, estimator.intercepts_
        source = emlearn.net.c_generate_net_loadable(*layers, "net") + EMLEARN_ENTRY % X.shape[1]
        (folder / "model.c").write_text(source)
    else:
        glassnet.export(estimator, folder / "model.c", precision=kind)
    if kind != "fixed":
        return X.astype(np.float32), 1.0
    *bits, output_bits = map(int, re.findall(r"times 2\^(-?\d+)", (folder / "model.h").read_text()))
    return np.ldexp(X, bits).round().astype(np.int32), 2.0**-output_bits


def measure(kind, estimator, X, core, folder):
    rows, unit = write_source(kind, estimator, X, folder)
    program = link(folder, core)
    sizes = subprocess.check_output(["arm-none-eabi-size", program], text=True).split()[6:9]
    text, data, bss = map(int, sizes)
    outputs, stack, instructions = emulate(program, core, rows)
    np.testing.assert_allclose(outputs * unit, estimator.predict(X), atol=1e-3)
    return text + data, stack, data + bss, instructions


def main():
    warnings.simplefilter("ignore", ConvergenceWarning)  # any weights will do
    print("| Network | Core | Code | Flash | Stack | Static RAM | Instructions | ÷ float32's |")
    print("|---|---|---|---|---|---|---|---|")
    for width, hidden, activation in SHAPES:
        X = np.random.default_rng(0).normal(3, 2, (200, width))
        estimator = glassnet.MLPRegressor(
            hidden_layer_sizes=hidden, activation=activation, solver="lbfgs", random_state=0
        ).fit(X, np.sin(X / 2).sum(axis=1))
        shape = "-".join(map(str, (width, *hidden, 1)))
        for core in CORES:
            with TemporaryDirectory() as folder:
                kinds = ("float32", "fixed", "emlearn")
                by_code = {
                    kind: measure(kind, estimator, X[:ROWS], core, Path(folder)) for kind in kinds
                }
            for kind, figures in by_code.items():
                cells = " | ".join(f"{figure:,.0f}" for figure in figures)
                ratio = figures[-1] / by_code["float32"][-1]
                print(f"| {shape}, {activation} | {core} | {kind} | {cells} | {ratio:.2f} |")


if __name__ == "__main__":
    main()
