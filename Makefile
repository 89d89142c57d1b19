PYTHON ?= python3
BIN := .venv/bin
APT = $(if $(filter 0,$(shell id -u)),,sudo) env DEBIAN_FRONTEND=noninteractive apt-get -qq

.PHONY: demo test lint benchmark browser

demo: .venv/installed
	$(BIN)/opparity run numpy --ops 'digamma,atleast_*' --dtypes float64

test: .venv/installed-dev
	$(BIN)/pytest -n auto --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright

benchmark: .venv/installed-dev
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/decisive.py
	$(BIN)/python benchmarks/page.py

# For the tests of report.html, which are skipped without it. Debian only.
browser:
	command -v chromium && command -v chromedriver || { \
	  $(APT) update && $(APT) install --yes --no-install-recommends chromium chromium-driver; }

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed
