PYTHON ?= python3
BIN := .venv/bin
UV := $(BIN)/uv
LOCK := $(UV) pip compile --quiet --universal --generate-hashes --no-header --python-version 3.11 pyproject.toml
CONDA := containers/environment.yml

VERSION := $(shell cut -d '"' -f 2 src/cislink/version.py)
ENGINE ?= docker
IMAGE ?= cislink:$(VERSION)
SIF ?= cislink-$(VERSION).sif

# The demo imports a small part of what is installed, and compiles only that to bytecode, once.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-deploy lint docs kernels install image sif lock generated

# The main job on simulated reads.
demo:
	rm -rf demo
	@scripts/nextflow -v & nextflow=$$!; \
	$(MAKE) --no-print-directory .venv/installed || exit; \
	if wait $$nextflow; then \
		set -x; scripts/nextflow -log demo/nextflow.log run . -profile test -ansi-log false -work-dir demo/work \
			--outdir demo/results; \
	else \
		echo "Running the demo with 'cislink run' instead of Nextflow."; \
		set -x; $(BIN)/cislink simulate demo/data && \
		$(BIN)/cislink run --params-file demo/data/params.yaml --outdir demo/results; \
	fi

test: .venv/installed
	scripts/install-test-tools
	$(MAKE) --no-print-directory -j 2 lint kernels
	$(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder

# The image under Apptainer, a one-node Slurm cluster, installs and a full disk. Needs root on Debian, and micromamba.
test-deploy: .venv/installed-dev
	$(BIN)/pytest -m deploy tests/deploy

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# The manual as a searchable site, in site/.
docs: .venv/installed-dev
	$(BIN)/mkdocs build --strict

# This only spares the tests from compiling, so they are left to report any failure.
kernels: .venv/installed
	-$(BIN)/python -m cislink.pipeline.warm_up --this-machine >/dev/null 2>&1

install: .venv/installed
	$(UV) pip install --python $(BIN)/python --compile-bytecode --require-hashes -r requirements.txt
	$(BIN)/python -m compileall -q src

# ENGINE may also be podman.
image:
	$(ENGINE) build $(BUILD_OPTIONS) --file containers/Dockerfile --tag $(IMAGE) .

sif: image
	trap 'rm -f "$(SIF).tar"' EXIT; $(ENGINE) save --output "$(SIF).tar" $(IMAGE) && \
		apptainer build --force $(SIF_OPTIONS) --build-arg ARCHIVE="$(SIF).tar" "$(SIF)" containers/cislink.def

$(UV):
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

.venv/installed: requirements.txt pyproject.toml | $(UV)
	$(UV) pip install --python $(BIN)/python --require-hashes -r requirements.txt
	$(UV) pip install --python $(BIN)/python --no-deps --editable .
	touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	CC="$(CURDIR)/scripts/quick-cc" $(UV) pip install --python $(BIN)/python --compile-bytecode --require-hashes -r requirements-dev.txt
	touch $@

# After a change to the dependencies in pyproject.toml.
lock: | $(UV)
	$(LOCK) --output-file requirements.txt
	$(LOCK) --extra dev --constraint requirements.txt --output-file requirements-dev.txt
	$(LOCK) --extra macs3 --constraint requirements-dev.txt --no-annotate --output-file containers/requirements.txt
	{ sed '/- pip:/q' $(CONDA); sed -n 's/^\([a-z].*\) \\$$/      - \1/p' requirements.txt; } >$(CONDA).new
	mv $(CONDA).new $(CONDA)

# After a change to the settings or the sample sheet.
generated: .venv/installed
	$(BIN)/python -m cislink.pipeline.schema .
