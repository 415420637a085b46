# For a machine without ROS 2: everything goes into .venv, real rclpy and Fast DDS included.

PYTHON ?= python3
BIN := .venv/bin
MESSAGES := $(wildcard rssi_msgs/*.* rssi_msgs/*/*.msg rssi_msgs/*/*.srv)

.PHONY: demo setup test lint benchmarks demo-model reference clean

demo: .venv/product.done
	$(BIN)/rssi-guard demo

setup: .venv/all.done

test: lint
	scripts/install-test-programs
	$(BIN)/pytest --numprocesses 3 --dist worksteal

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/python scripts/message_stubs.py .venv/stubs
	$(BIN)/mypy

benchmarks: setup
	scripts/install-test-programs
	$(BIN)/python -m benchmarks

demo-model: setup
	$(BIN)/rssi-guard simulate survey --vehicle A --anchors 9 --seed 1 --out build/demo --force
	$(BIN)/rssi-guard train build/demo/survey.csv --out rssi_sim/rssi_sim/data/demo_model.npz

reference: setup
	$(BIN)/python scripts/reference.py > docs/reference.md

clean:
	rm -rf .venv build

$(BIN)/pip:
	scripts/check-prerequisites $(PYTHON)
	$(PYTHON) -m venv .venv

# The demo needs no PyTorch, so it does not wait for it.
.venv/product.done: pyproject.toml $(MESSAGES) | $(BIN)/pip
	@echo 'Installing ROS 2 and building the messages. The first time takes a few minutes.'
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/all.done: pyproject.toml $(MESSAGES) | $(BIN)/pip
	@echo 'Installing ROS 2, PyTorch and the test tools. The first time takes a few minutes.'
	$(BIN)/pip install --quiet --editable '.[train,dev]'
	touch .venv/product.done $@
