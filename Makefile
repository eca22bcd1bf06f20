# `make test` and `make demo` install what they need; on Debian that includes system packages.

PYTHON ?= python3
PYTHONS ?= $(PYTHON)
PURE := .venv
COMPILED := .venv-compiled

# Folders are listed too, so that removing a file counts as a change.
SOURCES := $(shell find src/shaderlift -name __pycache__ -prune -o -print)

VULKAN_PACKAGES := libvulkan1 mesa-vulkan-drivers
GPU_PACKAGES := libvulkan1 libegl1 libopengl0 glslang-tools
TEST_PACKAGES := $(VULKAN_PACKAGES) vulkan-validationlayers spirv-tools glslang-tools \
	libegl1 libegl-mesa0 libopengl0 libgl1-mesa-dri gcc g++ chromium llvm-19

# Each expands to nothing when $(PYTHON) and the machine already have what it provides.
unless = $(shell { $(1); } >/dev/null 2>&1 || echo $(2))
VENV_PACKAGES = $(call unless,$(PYTHON) -c 'import ensurepip',python3-venv)
COMPILER_PACKAGES = gcc libc6-dev \
	$(call unless,test -f "$$($(PYTHON) -c 'import sysconfig as s; print(s.get_path("include"))')/Python.h",python3-dev)

.PHONY: test lint dist check-installs fuzz bench demo gpu clean demo-packages test-packages
.NOTPARALLEL:

test: test-packages lint $(COMPILED)/installed
	$(COMPILED)/bin/pytest -n 2
	$(PURE)/bin/python tools/compare_builds.py $(PURE)/bin/python $(COMPILED)/bin/python

lint: $(PURE)/installed
	$(PURE)/bin/ruff check
	$(PURE)/bin/ruff format --check
	$(PURE)/bin/mypy --strict src fuzz
	$(PURE)/bin/lint-imports

fuzz: test-packages $(COMPILED)/installed
	$(COMPILED)/bin/python -m fuzz --seconds 60

# Needs an idle machine, and the conformance suites in ../shared.
bench: $(COMPILED)/installed
	PATH="$(CURDIR)/$(COMPILED)/bin:$$PATH" tools/bench.sh

# The sdist, and from it a wheel that is not compiled. `pip wheel .` makes one that is.
dist: $(PURE)/installed
	rm -rf dist
	SHADERLIFT_PURE=1 $(PURE)/bin/python -m build

check-installs: dist
	tools/check_installs.sh $(PURE)/bin/shaderlift dist $(PYTHONS)

demo: demo-packages $(PURE)/installed
	$(PURE)/bin/shaderlift run --target spirv --out build/demo examples/*.json

# Needs an NVIDIA GPU with its driver, nvcc, and the conformance suites in ../shared.
gpu: $(PURE)/installed
	@tools/apt_install.sh $(GPU_PACKAGES)
	PATH="$(CURDIR)/$(PURE)/bin:$$PATH" tools/check_gpu.sh

clean:
	rm -rf build dist $(PURE) $(COMPILED)

demo-packages:
	@tools/apt_install.sh $(VULKAN_PACKAGES)

test-packages:
	@tools/apt_install.sh $(TEST_PACKAGES)

$(PURE)/installed: pyproject.toml
	@tools/apt_install.sh $(VENV_PACKAGES)
	test -x $(PURE)/bin/pip || $(PYTHON) -m venv $(PURE)
	$(PURE)/bin/pip install --quiet --editable '.[run,dev]'
	touch $@

# The last step keeps a fallback to pure Python from passing for the compiled build.
$(COMPILED)/installed: pyproject.toml setup.py $(SOURCES)
	@tools/apt_install.sh $(VENV_PACKAGES) $(COMPILER_PACKAGES)
	test -x $(COMPILED)/bin/pip || $(PYTHON) -m venv $(COMPILED)
	touch $@.started
	SHADERLIFT_PURE=0 $(COMPILED)/bin/pip install --quiet '.[run,dev]'
	$(COMPILED)/bin/python -c 'import shaderlift._native__mypyc'
	mv $@.started $@
