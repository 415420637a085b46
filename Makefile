# For a machine without ROS 2: everything goes into .venv, real rclpy and Fast DDS included.

PYTHON ?= python3
BIN := .venv/bin
MESSAGES := $(wildcard rssi_msgs/*.* $(addprefix rssi_msgs/*/*.,cmake msg srv))
# The installation remembers where each module and message was. So it is made again if one is gone.
SOURCES = $(MESSAGES) $(shell find */rssi_*/ movement_detector/movement_detector -name '*.py')
INSTALLED := $(shell cat .venv/installed.txt 2>/dev/null)
INPUTS := pyproject.toml $(MESSAGES) $(if $(filter-out $(wildcard $(INSTALLED)),$(INSTALLED)),force)

.PHONY: demo setup programs quick test lint benchmarks demo-model reference clean force

demo: .venv/product.done
	$(BIN)/rssi-guard demo

setup: .venv/all.done

quick: setup
	$(BIN)/pytest --quiet --numprocesses 2 --dist worksteal -m 'not slow'

programs: | $(BIN)/pip
	scripts/install-test-programs

test: programs lint
	$(BIN)/pytest --numprocesses 3 --dist worksteal --cov

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-logo
	$(BIN)/python scripts/message_stubs.py .venv/stubs
	$(BIN)/mypy

benchmarks: setup programs
	$(BIN)/python -m benchmarks

demo-model: setup
	$(BIN)/rssi-guard simulate survey --vehicle A --anchors 9 --seed 9100 --out build/demo --force
	$(BIN)/rssi-guard train build/demo/survey.csv --out rssi_sim/rssi_sim/data/demo_model.npz
	$(BIN)/rssi-guard simulate survey --vehicle A --anchors 10 --seed 9100 --out build/demo --force
	$(BIN)/rssi-guard train build/demo/survey.csv --out rssi_sim/rssi_sim/data/demo_model_10.npz

reference: setup
	$(BIN)/python scripts/reference.py > docs/reference.md

clean:
	rm -rf .venv build

$(BIN)/pip:
	scripts/check-prerequisites $(PYTHON)
	$(PYTHON) -m venv .venv

# The demo needs no PyTorch, so it does not wait for it.
.venv/product.done: $(INPUTS) | $(BIN)/pip
	@echo 'Installing ROS 2 and building the messages. The first time takes a few minutes.'
	$(BIN)/pip install --quiet --editable .
	@echo $(SOURCES) > .venv/installed.txt
	touch $@

.venv/all.done: $(INPUTS) | $(BIN)/pip
	@echo 'Installing ROS 2, PyTorch and the test tools. The first time takes a few minutes.'
	$(BIN)/pip install --quiet --editable '.[train,dev]'
	@echo $(SOURCES) > .venv/installed.txt
	touch .venv/product.done $@
