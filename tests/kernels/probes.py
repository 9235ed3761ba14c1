"""Small kernels and measurements that show whether a special compile is what it claims to be."""

import gc
import re

import numpy as np
from llvmlite import binding as llvm
from numba.core.dispatcher import Dispatcher

from glassnet.kernels.compiling import kernel
from glassnet.kernels.vector import load, store


@kernel
def double_a_vector(numbers, index):
    store(numbers, index, 2.0 * load(numbers, index))


def notices_an_overhang():
    """Whether a vector that starts on an array's last number is caught. The memory is ours."""
    try:
        double_a_vector(np.zeros(64)[:16], 15)
    except IndexError:
        return True
    return False


def _kernels():
    found = [one for one in gc.get_objects() if isinstance(one, Dispatcher) and one.overloads]
    return [one for one in found if not one.targetoptions.get("no_cpython_wrapper")]


def arm_assembly():
    """Every kernel that this process has compiled, assembled for an Apple M1, by name."""
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    target = llvm.Target.from_triple("arm64-apple-macosx11.0.0")
    machine, found = target.create_target_machine(cpu="apple-m1", opt=2), {}
    for compiled in _kernels():
        for code in compiled.inspect_llvm().values():
            module = llvm.parse_assembly(code)
            module.triple, module.data_layout = target.triple, str(machine.target_data)
            found[compiled.__name__] = machine.emit_assembly(module)
    return found


def vector_registers():
    """The kinds of x86 vector register in every kernel that this process has compiled."""
    assembly = "".join(text for found in _kernels() for text in found.inspect_asm().values())
    return sorted(set(re.findall(r"\b([xyz]mm)\d", assembly)))
