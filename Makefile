# Each target builds what it needs, in the project's own virtual environment.
PYTHON ?= python3.15
PEER_PYTHON ?= python3.13
PEER_VENV ?= .venv-peers
VENV ?= .venv
export PATH := $(abspath $(VENV))/bin:$(PATH)

SOURCES := pyproject.toml CMakeLists.txt $(shell find cpp python -name '*.?pp' -o -name 'page.*' -o -name '*.py*' -not -name '*.pyc')
CPP := $(filter %.cpp %.hpp,$(SOURCES))
PIP := $(VENV)/bin/python -m pip install --quiet --no-warn-conflicts
BUILD := $(PIP) --no-build-isolation
PYTEST := $(VENV)/bin/python -m pytest

.PHONY: test demo docs lint format sanitize races old-cpu arm package fuzz cross-check bench clean

test: $(VENV)/.built
	$(PYTEST)

demo: .venv-demo/.built
	.venv-demo/bin/minent demo

docs: $(VENV)/.built
	$(VENV)/bin/python docs/generate_pages.py
	zensical build --strict --clean

.venv-demo/.built: $(SOURCES)
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/python -m pip install --quiet '.[plot]'
	touch $@

$(VENV)/.tools:
	$(PYTHON) -m venv $(VENV)
	$(PIP) --upgrade pip scikit-build-core pybind11 cmake ninja
	$(PIP) --no-deps 'pythran>=0.19,<0.20'
	touch $@

$(VENV)/.built: $(VENV)/.tools $(SOURCES)
	$(BUILD) -C build-dir=build/release '.[test,lint,docs]'
	touch $@

STUBS := pybind11-stubgen minent._core --exit-code -o build/stubs && ruff format --quiet --no-cache build/stubs/minent/_core.pyi

lint: $(VENV)/.built
	ruff check .
	ruff format --check .
	mypy
	PYTHONPATH=python lint-imports --no-cache
	$(STUBS) && diff build/stubs/minent/_core.pyi python/minent/_core.pyi
	clang-format --dry-run --Werror $(CPP) tests/fuzz/*.cpp
	echo $(filter %.cpp,$(CPP)) | xargs -n 1 -P $(shell getconf _NPROCESSORS_ONLN) clang-tidy --quiet -p build/release

format: $(VENV)/.built
	$(STUBS) && cp build/stubs/minent/_core.pyi python/minent/
	ruff check --fix-only .
	ruff format .
	clang-format -i $(CPP) tests/fuzz/*.cpp

# GCC on Linux. This build also runs the kernels in AVX-512's shape, whatever the processor.
sanitize: $(VENV)/.built
	$(BUILD) --no-deps --upgrade --target build/sanitized-package -C build-dir=build/sanitized -C install.strip=false \
	  -C cmake.define.MINENT_SANITIZE=address,undefined -C cmake.define.MINENT_EMULATE_WIDE=ON -C cmake.define.MINENT_WERROR=ON .
	PYTHONPATH=$(CURDIR)/build/sanitized-package ASAN_OPTIONS=detect_leaks=0 \
	  LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)" \
	  $(PYTEST) --capture=sys -m 'not unsanitized'

# GCC on Linux. The thread sanitizer must report no race outside Hogwild::access_shared_memory.
races: $(VENV)/.built
	$(BUILD) --no-deps --upgrade --target build/races-package -C build-dir=build/races -C install.strip=false \
	  -C cmake.define.MINENT_SANITIZE=thread .
	setarch -R env PYTHONPATH=$(CURDIR)/build/races-package OPENBLAS_NUM_THREADS=1 \
	  LD_PRELOAD="$$($(CXX) -print-file-name=libtsan.so)" $(VENV)/bin/python tests/thread_sanitizer_workload.py

# Needs qemu-x86_64. Nehalem has no AVX, and Haswell no AVX-512. OpenBLAS must choose its own kernels.
old-cpu: $(VENV)/.built
	env -u OPENBLAS_CORETYPE qemu-x86_64 -cpu Nehalem $(VENV)/bin/python tests/kernel_smoke_test.py baseline
	env -u OPENBLAS_CORETYPE qemu-x86_64 -cpu Haswell,check=off $(VENV)/bin/python tests/kernel_smoke_test.py avx2

# The NEON kernels, in an emulated Python from conda-forge. Needs micromamba, aarch64-linux-gnu-g++ and qemu-aarch64.
ARM := $(CURDIR)/build/arm
ARM_PYTHON := PYTHONPATH=$(ARM)/package qemu-aarch64 -cpu cortex-a72 -L /usr/aarch64-linux-gnu $(ARM)/root/bin/python3.15
ARM_OBJECTS := $(patsubst cpp/%.cpp,$(ARM)/objects/%.o,$(filter %.cpp,$(CPP)))

$(ARM)/root: | $(VENV)/.tools
	$(PIP) --upgrade --target $(ARM)/package --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
	  --only-binary :all: scikit-learn tqdm pytest hypothesis
	micromamba create --yes --quiet --prefix $@ --channel conda-forge --platform linux-aarch64 python=3.15

$(ARM)/objects/%.o: cpp/%.cpp $(filter %.hpp,$(CPP)) | $(ARM)/root
	mkdir -p $(@D) && aarch64-linux-gnu-g++ -c $< -o $@ -std=c++17 -O1 -fPIC -fvisibility=hidden -ffp-contract=off -Icpp \
	  -DMINENT_ISA=baseline -I$(ARM)/root/include/python3.15 \
	  $(addprefix -isystem ,$(wildcard $(VENV)/lib/*/site-packages/pybind11/include $(VENV)/lib/*/site-packages/pythran))

arm: $(ARM_OBJECTS)
	cp -r python/minent $(ARM)/package && aarch64-linux-gnu-g++ -shared -pthread -o $(ARM)/package/minent/_core.so $^
	$(ARM_PYTHON) tests/kernel_smoke_test.py baseline
	$(ARM_PYTHON) -m pytest -q tests/training/test_gradients.py tests/count_models -k 'gradients or float64'

# A wheel from the sdist, and the last commit through git, each run in a clean environment.
package: $(VENV)/.tools
	$(PIP) build && $(VENV)/bin/python -m build
	for source in dist/*.whl git+file://$(CURDIR); do \
	  clean=$$(mktemp -d) && $(PYTHON) -m venv $$clean && $$clean/bin/python -m pip install --quiet $$source && \
	  cp tests/kernel_smoke_test.py tests/helpers.py $$clean && (cd $$clean && bin/python kernel_smoke_test.py && bin/minent --version) && \
	  rm -r $$clean || exit 1; \
	done

# Needs clang and its libFuzzer.
fuzz:
	mkdir -p build/fuzz
	clang++ -std=c++17 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -Icpp -o build/fuzz/parsers \
	  tests/fuzz/parsers.cpp cpp/formats/read.cpp cpp/corpus/encoder.cpp cpp/text/*.cpp cpp/base/thread_pool.cpp
	cd build/fuzz && ./parsers -max_total_time=60 -max_len=400 -verbosity=0 -print_final_stats=1

# The peers' environment, with one dependency group of pyproject.toml. PYENV_VERSION overrides .python-version.
$(PEER_VENV)/.group-%: pyproject.toml | $(VENV)/.tools
	PYENV_VERSION=3.13 $(PEER_PYTHON) -m venv $(PEER_VENV)
	$(VENV)/bin/python -m pip --python $(PEER_VENV) install --quiet --group $*
	touch $@

# Records gensim's results again, and compares minent with them and with the sample files in gensim's wheel.
cross-check: $(VENV)/.built $(PEER_VENV)/.group-gensim
	PYTHONPATH=tests $(PEER_VENV)/bin/python -m gensim_reference
	GENSIM_PYTHON=$(PEER_VENV)/bin/python $(PYTEST) tests/gensim_reference/test_*.py tests/gensim_reference/check_*.py \
	  tests/training/test_sampling.py

# For example: make bench ARGS="DATA_DIRECTORY --quick"
bench: $(VENV)/.built $(PEER_VENV)/.group-peers
	$(VENV)/bin/python -m bench --peer-python $(PEER_VENV)/bin/python $(ARGS)

clean:
	rm -rf build $(VENV)
