# A thin front for CMake. `all`, `profiled`, `bench` and `fuzz` install nothing. The others install missing
# Debian packages, and `wheel` and `differential` the reference tools.
BUILD ?= build
FILE ?= examples/weather.h5
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
# h5dump 2.2.0 and h5py, for `bench` and `differential`; CONTRIBUTING.md says how to get them.
export H5REF ?= $(HOME)/h5ref
# netCDF, xarray, fsspec and the other Python packages that we are compared with.
export H5REF_PYTHON ?= $(HOME)/h5ref-python

MAKEFLAGS += --no-print-directory
configure = cmake -S . -B $(BUILD) --log-level=WARNING $(CMAKE_FLAGS)
compile = cmake --build $(BUILD) --parallel $(JOBS)

.PHONY: all profiled demo test bench differential fuzz package wheel clean

all:
	@$(configure)
	@$(compile)

profiled:
	@tools/build-profiled $(BUILD) $(CMAKE_FLAGS)

demo:
	@tools/install-packages build >&2
	@$(configure) >&2
	@$(compile) --target h5quill >&2
	@$(BUILD)/h5quill dump -- "$(FILE)"

test:
	@tools/install-packages build test
	@$(configure) -DH5QUILL_TESTS=ON
	@$(compile)
	cd $(BUILD) && ctest --parallel $(JOBS) --output-on-failure $(ARGS)

bench: all
	$(H5REF)/bin/python bench/run.py --build $(BUILD) $(ARGS)

differential:
	tests/run --build $(BUILD) differential -- --count 2000 $(ARGS)
	tests/run --build $(BUILD) edits -- --count 300 $(ARGS)

fuzz:
	fuzz/run $(ARGS)

package:
	@tools/install-packages build package
	tools/package $(BUILD)

wheel:
	@tools/install-packages build
	@tools/install-reference python wheel
	tools/wheel $(BUILD)

clean:
	rm -rf $(BUILD)
