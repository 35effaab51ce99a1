PYTHON ?= python3
VENV ?= .venv
EXP ?= catboost_smote
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements.lock

.PHONY: run sweep reproduce test test-install lint regression baseline bench bench-automl install torch lock

run: $(VENV)/.base
	$(BIN)/cadrisk run experiment=$(EXP) $(ARGS)

sweep: $(VENV)/.base
	$(BIN)/cadrisk run -m experiment=augmentation augmentation.factor=0,1,2,3 $(ARGS)

reproduce: $(VENV)/.base
	$(BIN)/cadrisk reproduce $(ARGS)

test: $(VENV)/.dev
	$(BIN)/pytest -q -n auto --maxprocesses 4 $(ARGS)

# Builds the wheel, installs it in an empty environment, and runs the manual's examples outside the checkout.
test-install: $(VENV)/.dev
	$(BIN)/pytest -q -m install $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

regression: $(VENV)/.base
	$(BIN)/python benchmarks/regression.py $(ARGS)

baseline: $(VENV)/.base
	$(BIN)/python benchmarks/regression.py --update $(ARGS)

bench: $(VENV)/.bench
	$(BIN)/python benchmarks/bench.py $(ARGS)

bench-automl: $(VENV)/.bench
	$(PYTHON) -m venv .venv-autogluon
	.venv-autogluon/bin/python -m pip install --quiet "autogluon.tabular[lightgbm,catboost,fastai]==1.6.*" xgboost-cpu
	AUTOGLUON_PYTHON="$(CURDIR)/.venv-autogluon/bin/python" $(BIN)/python benchmarks/bench.py autogluon

install: $(VENV)/.base

# On Linux, point pip at PyTorch's CPU index first, or it fetches several GB of CUDA libraries.
torch: $(VENV)/.base
	$(INSTALL) torch==2.13.0

# Needs uv.
lock:
	uv pip compile pyproject.toml --extra dev --extra cluster --extra bench --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock

$(VENV)/.base: pyproject.toml requirements.lock
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.base
	$(INSTALL) --editable ".[dev,cluster]"
	touch $@

$(VENV)/.bench: $(VENV)/.dev
	$(INSTALL) --editable ".[bench]"
	touch $@
