PYTHON ?= python3
BIN := .venv/bin
SOURCE := passby edge_node central_hub roadside
# The real parts that the tests run against.
TEST_PACKAGES := chromium libasound2-plugins libportaudio2 mosquitto openssl postgresql \
	procps prometheus pulseaudio pulseaudio-utils systemd time
BENCHMARK_PACKAGES := mosquitto-clients nats-server
BOARD_PACKAGES := apt-utils cpio e2fsprogs kmod mmdebstrap qemu-system-arm qemu-user-static qemu-utils

.PHONY: demo test test-floors benchmarks board-test wheels test-packages

demo: .venv/.passby
	$(BIN)/passby demo $(ARGS)

test: .venv/.test .venv/baseline test-packages
	$(BIN)/python -m compileall -q $(SOURCE)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses 4 --dist loadfile --no-loadscope-reorder

# The tests again, with each dependency at the oldest release that pyproject.toml allows.
FLOORS := .venv/floors
test-floors: .venv/baseline test-packages
	$(BIN)/pip install --quiet uv
	$(BIN)/uv venv --quiet --clear --seed --python $(BIN)/python $(FLOORS)
	$(BIN)/uv pip compile --quiet --python $(FLOORS) --resolution lowest-direct --only-binary :all: \
		--all-extras pyproject.toml > $(FLOORS)/floors.txt
	$(BIN)/uv pip install --quiet --python $(FLOORS) --requirement $(FLOORS)/floors.txt --editable . --group test
	ln -s ../baseline $(FLOORS)/baseline
	$(FLOORS)/bin/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder $(ARGS)

benchmarks: .venv/.benchmark .venv/baseline test-packages
	sh testkit/install_packages.sh $(BENCHMARK_PACKAGES)
	$(BIN)/python -m compileall -q $(SOURCE)
	$(BIN)/python -m benchmarks --write $(ARGS)

# Follows docs/deploy.md on an emulated ARM board. Needs root and Debian 12. ARGS names the phases.
board-test: .venv/.test
	sh testkit/install_packages.sh $(BOARD_PACKAGES)
	$(BIN)/python -m benchmarks.board $(ARGS)

# All that a board needs, for an install with no internet. Fails if a dependency has no such wheel.
# Debian 12 has Python 3.11 and glibc 2.36; for Debian 13, add BOARD_PYTHON=3.13.
BOARD ?= aarch64
BOARD_PYTHON ?= 3.11
wheels: .venv/.passby
	rm -rf dist/wheels
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir dist/wheels .
	$(BIN)/pip download --quiet --dest dist/wheels --only-binary :all: \
		--python-version $(BOARD_PYTHON) --platform manylinux2014_$(BOARD) \
		$$(seq -f '--platform manylinux_2_%g_$(BOARD)' 17 36) "$$(ls dist/wheels/passby-*.whl)[camera,postgres]"

.venv/.passby: pyproject.toml
	@echo "Installing passby into .venv"
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.test .venv/.benchmark: .venv/.%: .venv/.passby
	@echo "Installing the $* tools into .venv"
	$(BIN)/pip install --quiet "pip>=25.1"
	$(BIN)/pip install --quiet --editable ".[camera,postgres]" --group $*
	@touch $@

# For the API's test and a baseline.
# Kept apart, since pyarrow imports pandas wherever it finds it, and would slow passby down.
.venv/baseline: .venv/.test
	$(BIN)/pip install --quiet --upgrade --no-deps --target $@ pandas
	@touch $@

test-packages:
	@sh testkit/install_packages.sh $(TEST_PACKAGES)
