PYTHON ?= python3
CONDA ?= micromamba
SCORED ?= clamp*,digamma,*softmax,*dist*,*ctc_loss,std,var,*stack
BIN := .venv/bin
APT = $(if $(filter 0,$(shell id -u)),,sudo) env DEBIAN_FRONTEND=noninteractive apt-get -qq

# pip compiles nothing here, so the hundreds of processes that tests start need Python's own cache.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow test-oneflow lint benchmark scoreboard browser

demo: .venv/installed
	$(BIN)/opparity run numpy --ops 'digamma,atleast_*' --dtypes float64

test: .venv/installed-dev
	$(BIN)/pytest -n auto --dist loadfile -m 'not slow'

# These would take CI past a quarter of an hour. One needs 9 GB.
test-slow: .venv/installed-dev
	$(BIN)/pytest -n auto -m slow

# OneFlow needs Python 3.10 and NumPy 1, and takes 4 GB.
test-oneflow: .venv/installed-dev .venv-oneflow/installed
	ONEFLOW_PYTHON=$(CURDIR)/.venv-oneflow/bin/python $(BIN)/pytest tests/test_oneflow.py

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright

benchmark: .venv/installed-dev
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/kernels.py
	$(BIN)/python benchmarks/sweeps.py
	$(BIN)/python benchmarks/decisive.py
	$(BIN)/python benchmarks/page.py
	$(BIN)/python benchmarks/interfaces.py

# Each run exits 1, as no framework matches PyTorch in all.
scoreboard: .venv/installed-dev .venv-oneflow/installed
	for backend in torch paddle jax numpy 'oneflow --python .venv-oneflow/bin/python'; do \
	  $(BIN)/opparity run $$backend --ops '$(SCORED)' --out opparity-scoreboard/$${backend%% *}; \
	  test $$? -le 1 || exit 2; \
	done
	$(BIN)/opparity report opparity-scoreboard/*/

# For the tests of report.html, which are skipped without it. Debian only.
browser:
	command -v chromium && command -v chromedriver || { \
	  $(APT) update && $(APT) install --yes --no-install-recommends chromium chromium-driver; }

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile --editable '.[dev]'
	touch $@ .venv/installed

.venv-oneflow/installed:
	$(CONDA) create --quiet --yes --prefix $(CURDIR)/$(@D) --channel conda-forge python=3.10 pip
	$(@D)/bin/pip install --quiet oneflow==0.9.0 'numpy<2' \
	  nvidia-cudnn-cu11==8.5.0.96 nvidia-cublas-cu11==11.10.3.66
	touch $@
