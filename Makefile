PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --constraint constraints.txt
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo test lint test-long install install-dev parity

demo: install
	$(BIN)/dvc repro
	@$(BIN)/trimodal table
	@echo "What to try next:"
	@echo "  source .venv/bin/activate"
	@echo "  open results/report.html in a browser"
	@echo "  trimodal predict results/ensemble pipeline/demo/corpus/clips/s1-1.mp4 --text 'We checked the boat.'"
	@echo "  dvc exp run -S models.qap.layers=2     # trains QAP again, and extracts nothing"
	@echo "  trimodal init my-study --preset all --corpus my-clips.csv"

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-long: install-dev
	$(BIN)/pytest -m long

install: .venv/installed
install-dev: .venv/installed-dev

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "trimodal needs Python 3.11 or later. Try: make PYTHON=python3.11 ...")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

# InsightFace's own requirements would replace the headless OpenCV.
.venv/installed-dev: .venv/installed
	$(INSTALL) --editable '.[dask,dev,insightface]'
	$(INSTALL) --no-deps insightface
	touch $@

# Needs micromamba. CHECKPOINTS=FOLDER compares on fairseq's real files in place of random ones.
FAIRSEQ ?= ./.venv/fairseq

parity: install-dev $(FAIRSEQ)/bin/python
	$(FAIRSEQ)/bin/python tests/parity/reference.py build/parity $(if $(CHECKPOINTS),--checkpoints '$(CHECKPOINTS)')
	PARITY_REFERENCE=build/parity PARITY_CHECKPOINTS='$(CHECKPOINTS)' $(BIN)/pytest tests/parity

$(FAIRSEQ)/bin/python:
	micromamba create --yes --prefix $(FAIRSEQ) --channel conda-forge python=3.10 fairseq=0.12.3 'pytorch=*=cpu*'
