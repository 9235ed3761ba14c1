# Needs only make and Python 3.11 or later; lint needs Node too.
# Choose another Python with PYTHON=python3.13.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test lint bench lowest

run: $(VENV)/installed
	mkdir -p build
	$(BIN)/glassnet fit examples/heat_sink.csv --target temperature_C --out build/heat_sink.json
	$(BIN)/glassnet predict build/heat_sink.json examples/heat_sink_new.csv --interval 0.95

test: $(VENV)/installed-dev
	$(BIN)/pytest -n auto

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict src
	$(BIN)/lint-imports
	npx --yes @biomejs/biome@2.6.11 ci --error-on-warnings

bench: .venv-bench/installed
	.venv-bench/bin/python -m benchmarks.speed

# The main job, on the lowest version of each dependency that pyproject.toml allows.
# Those have wheels for Python 3.11.
lowest: | .venv-lowest/bin/pip
	.venv-lowest/bin/pip install --quiet --disable-pip-version-check uv
	.venv-lowest/bin/uv pip install --quiet --python .venv-lowest --resolution lowest-direct --upgrade --reinstall-package glassnet .
	mkdir -p build/lowest
	.venv-lowest/bin/glassnet fit examples/heat_sink.csv --target temperature_C --out build/lowest/model.json --report build/lowest/report.html
	.venv-lowest/bin/glassnet predict build/lowest/model.json examples/heat_sink_new.csv --interval 0.95

# pip is the last thing that venv writes, so an interrupted run starts again.
$(VENV)/bin/pip .venv-bench/bin/pip .venv-lowest/bin/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "glassnet needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv $(@:/bin/pip=)

INSTALL = $(@D)/bin/python -m pip install --quiet --disable-pip-version-check

$(VENV)/installed: pyproject.toml | $(VENV)/bin/pip
	$(INSTALL) --editable .
	@touch $@

$(VENV)/installed-dev: pyproject.toml | $(VENV)/bin/pip
	$(INSTALL) --editable '.[dev]'
	@touch $@ $(VENV)/installed

.venv-bench/installed: pyproject.toml benchmarks/requirements.txt | .venv-bench/bin/pip
	$(INSTALL) --requirement benchmarks/requirements.txt --editable .
	@touch $@
