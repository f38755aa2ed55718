VERSION := $(shell cat .python-version)
PYTHON ?= $(shell .ci/find-python $(VERSION))
VENV ?= .venv
BIN := $(VENV)/bin
# Without cached bytecode, each process that a test starts would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo installs test pytest lint format

install: $(VENV)/.installed

$(VENV)/.installed: setup.cfg constraints.txt .python-version
	@python="$(PYTHON)" && test -n "$$python" && "$$python" -m venv $(VENV)
	$(BIN)/pip install --no-compile --constraint constraints.txt --editable '.[dev]'
	@# pip would compile on one core. Some packages ship files that do not compile.
	@$(BIN)/python -W ignore -m compileall -qq -j 0 -x '/tests?/' $(VENV)/lib || true
	touch $@

demo: install
	$(BIN)/bioasq init demo --demo
	$(BIN)/bioasq -C demo run --batch 3 --system 2
	$(BIN)/bioasq -C demo score demo/submissions/14b-batch3-phaseA/2.json

# The demo outside this checkout: from a wheel, and from the last commit by its git URL.
installs:
	.ci/installs "$(PYTHON)"

test: lint pytest

pytest: install
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: install
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
