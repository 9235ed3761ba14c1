"""A Functional Mock-up Unit (FMI 2.0), for model exchange and for co-simulation.

It is the C export, the standard's functions around it, and their description. A value reference
counts the inputs, then the outputs, and then any bounds and the unfamiliar flag.
"""

import io
import logging
import os
import shlex
import shutil
import subprocess
import sys
import uuid
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from glassnet import __version__
from glassnet.exporters import c
from glassnet.exporters.identifiers import c_prefix
from glassnet.exporters.sampling import UNKNOWN_RANGE
from glassnet.exporters.specification import ExportSpec
from glassnet.exporters.templating import render_template
from glassnet.tables.names import distinct_names

_SYSTEMS = {"win32": ("win", ".dll"), "darwin": ("darwin", ".dylib")}
_FLAGS = ["-O2", "-shared", "-fPIC", "-fvisibility=hidden"]


def render(spec: ExportSpec, path: Path) -> dict[Path, bytes]:
    identifier = c_prefix(path.stem)
    model = c.render(spec, Path(f"{identifier}_model.c"), c.CPrinter(spec.program, "float64"))
    sources = {source.name: content for source, content in model.items()}
    guid = f"{{{uuid.uuid5(uuid.NAMESPACE_OID, b''.join(sources.values()).decode())}}}"
    starts = _start_values(spec)
    sources[f"{identifier}.c"] = render_template(
        "fmu.c.jinja", spec=spec, identifier=identifier, guid=guid, starts=starts
    )
    code = [name for name in sources if name.endswith(".c")]
    members = {"modelDescription.xml": _description(spec, identifier, guid, starts, code)}
    members |= {f"sources/{name}": content for name, content in sources.items()}
    members |= _binary(identifier, members, path)
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as unit:
        for name, content in members.items():
            entry = zipfile.ZipInfo(name)  # with no date, so that a model always gives one file
            entry.external_attr = 0o100644 << 16
            unit.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return {path: archive.getvalue()}


def _start_values(spec: ExportSpec) -> list[float]:
    """Amid the training rows, so that a simulator which sets nothing gets a sound answer."""
    middles = [
        0 if given.categories else sum(given.trained_range or UNKNOWN_RANGE) / 2
        for given in spec.inputs
    ]
    return list(map(float, next(iter(spec.state.domain.centers), middles)))


def _description(
    spec: ExportSpec, identifier: str, guid: str, starts: list[float], code: list[str]
) -> bytes:
    root = Element(
        "fmiModelDescription",
        fmiVersion="2.0",
        modelName=identifier,
        guid=guid,
        description=_plain(" ".join([spec.title, *spec.evidence])),
        generationTool=f"glassnet {__version__}",
        variableNamingConvention="flat",
        numberOfEventIndicators="0",
    )
    for kind, ability in [
        ("ModelExchange", "completedIntegratorStepNotNeeded"),
        ("CoSimulation", "canHandleVariableCommunicationStepSize"),
    ]:
        abilities = [ability, "canGetAndSetFMUstate", "canSerializeFMUstate"]
        abilities += ["providesDirectionalDerivative"] * ("slopes" in spec.program.results)
        interface = SubElement(
            root, kind, dict.fromkeys(abilities, "true"), modelIdentifier=identifier
        )
        files = SubElement(interface, "SourceFiles")
        files.extend([Element("File", name=name) for name in code])
    types = SubElement(root, "TypeDefinitions") if spec.has_categories else Element("none")
    SubElement(root, "DefaultExperiment", startTime="0", stopTime="1", stepSize="0.01")
    variables, structure = SubElement(root, "ModelVariables"), SubElement(root, "ModelStructure")
    results = [
        name for key in spec.program.results if key != "slopes" for name in spec.columns(key)
    ]
    names = distinct_names([_plain(name) for name in [*spec.model.inputs, *results]])
    for reference, name in enumerate(names):
        variable = SubElement(variables, "ScalarVariable", name=name, valueReference=str(reference))
        if reference >= len(spec.inputs):
            variable.set("causality", "output")
            SubElement(variable, "Real")
            continue
        given, start = spec.inputs[reference], starts[reference]
        variable.attrib |= {"description": _plain(given.description), "causality": "input"}
        if not given.categories:
            SubElement(variable, "Real", start=repr(start))
            continue
        variable.set("variability", "discrete")
        SubElement(variable, "Enumeration", declaredType=given.constant, start=str(int(start) + 1))
        items = SubElement(SubElement(types, "SimpleType", name=given.constant), "Enumeration")
        labels = distinct_names([_plain(str(category.label)) for category in given.categories])
        items.extend([Element("Item", name=text, value=str(k)) for k, text in enumerate(labels, 1)])
    # An unknown that lists no dependencies depends on every input.
    for part in ("Outputs", "InitialUnknowns"):
        indices = range(len(spec.inputs) + 1, len(names) + 1)
        SubElement(structure, part).extend([Element("Unknown", index=str(k)) for k in indices])
    indent(root)
    return bytes(tostring(root, "UTF-8", xml_declaration=True))


def _plain(text: str) -> str:
    """XML cannot hold control characters, nor a name a tab or a line break."""
    return "".join(sign if sign.isprintable() else " " for sign in text)


def _binary(identifier: str, members: dict[str, bytes], path: Path) -> dict[str, bytes]:
    """The library for this machine or, if it cannot be built, a warning that says how to."""
    system, suffix = _SYSTEMS.get(sys.platform, ("linux", ".so"))
    library = f"binaries/{system}{64 if sys.maxsize > 2**32 else 32}/{identifier}{suffix}"
    code = [name for name in members if name.endswith(".c")]
    arguments = [*_FLAGS, *code, "-lm", "-o", library]
    compilers = [shlex.split(os.environ.get("CC", "")), ["cc"], ["gcc"], ["clang"]]
    reason = "no C compiler was found"
    if compiler := next((words for words in compilers if words and shutil.which(words[0])), None):
        with TemporaryDirectory() as folder:
            for name, content in (members | {library: b""}).items():
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_bytes(content)
            command = [*compiler, "-DFMI2_OVERRIDE_FUNCTION_PREFIX", *arguments]
            done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
            if done.returncode == 0:
                return {library: Path(folder, library).read_bytes()}
        reason = f"{compiler[0]} failed ({done.stderr.decode(errors='replace').strip()[-200:]})"
    logging.getLogger("glassnet").warning(
        f"{path.name} has its C source but no binary, since {reason}. Install gcc or clang and "
        f"export again, or run `fmpy compile {path.name}` on the simulator's machine, or unzip it, "
        f"run `cc {' '.join(arguments)}` and zip it again"
    )
    return {}
