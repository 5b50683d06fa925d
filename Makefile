PYTHON ?= python3
BIN := .venv/bin
SOURCE := passby edge_node central_hub roadside
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)
# The real parts that the tests run against.
TEST_PACKAGES := chromium libasound2-plugins libportaudio2 mosquitto openssl pulseaudio \
	pulseaudio-utils systemd time

.PHONY: demo test benchmarks wheels test-packages

demo: .venv/.passby
	$(BIN)/passby demo $(ARGS)

test: .venv/.test .venv/baseline test-packages
	$(BIN)/python -m compileall -q $(SOURCE)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses 4 --dist loadfile

benchmarks: .venv/.benchmark .venv/baseline test-packages
	$(BIN)/python -m compileall -q $(SOURCE)
	$(BIN)/python -m benchmarks --write $(ARGS)

# All that a board needs, for an install with no internet. Fails if a dependency has no such wheel.
# Debian 12 has Python 3.11 and glibc 2.36; for Debian 13, add BOARD_PYTHON=3.13.
BOARD ?= aarch64
BOARD_PYTHON ?= 3.11
wheels: .venv/.passby
	rm -rf dist/wheels
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir dist/wheels .
	$(BIN)/pip download --quiet --dest dist/wheels --only-binary :all: \
		--python-version $(BOARD_PYTHON) --platform manylinux2014_$(BOARD) \
		$$(seq -f '--platform manylinux_2_%g_$(BOARD)' 17 36) "$$(ls dist/wheels/passby-*.whl)[camera]"

.venv/.passby: pyproject.toml
	@echo "Installing passby into .venv"
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.test .venv/.benchmark: .venv/.%: .venv/.passby
	@echo "Installing the $* tools into .venv"
	$(BIN)/pip install --quiet "pip>=25.1"
	$(BIN)/pip install --quiet --editable ".[camera]" --group $*
	@touch $@

# For the API's test and a baseline.
# Kept apart, since pyarrow imports pandas wherever it finds it, and would slow passby down.
.venv/baseline: .venv/.test
	$(BIN)/pip install --quiet --upgrade --no-deps --target $@ pandas
	@touch $@

test-packages:
	@missing=$$(for name in $(TEST_PACKAGES); do \
		dpkg-query -W -f '$${Status}' $$name 2>/dev/null | grep -q 'ok installed' || echo $$name; \
	done); \
	if [ -n "$$missing" ]; then \
		echo "Installing with apt:" $$missing; \
		$(SUDO) apt-get update -qq && $(SUDO) env DEBIAN_FRONTEND=noninteractive \
			apt-get install -y -qq --no-install-recommends $$missing; \
	fi
