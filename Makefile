# `make`, `make demo` and `make test` install what they need first. With your own libraries, use the CMake presets.
JOBS ?= $(shell nproc)
VENV := .deps/venv
PYTHON := $(VENV)/bin/python
CLANG_FORMAT ?= clang-format-19
# Earlier versions spend most of their time in the standard library's headers.
CLANG_TIDY ?= clang-tidy-22
CLANG_CXX ?= $(subst clang-tidy,clang++,$(CLANG_TIDY))
DEPENDENCIES := .deps/packages .deps/duckdb/ready .deps/librdkafka/ready .deps/nanoarrow/ready
LAKE_SERVERS := .deps/trino/ready .deps/postgresql .deps/seaweedfs/ready
LIVE_SERVERS := .deps/postgresql .deps/kafka/ready .deps/seaweedfs/ready
export TSAN_OPTIONS = halt_on_error=1 suppressions=$(CURDIR)/tests/faults/thread_suppressions.txt
CONNECTOR_TESTS = $(wildcard $(patsubst %,tests/clients/test_%.py,python_* file_transfers logins snowpark sqlalchemy))
CXX_FILES = $(shell find src tests -name '*.cpp' -o -name '*.h')

.PHONY: all dependencies demo test unit-tests test-tools test-live test-trino bench-trino packages drivers tpc soak pipelines faults fuzz sanitize sanitize-threads bench lint format clean

all: build/build.ninja
	@cmake --build --preset release --target firn -j $(JOBS)

demo: all
	@build/firn demo

test: unit-tests test-tools
	@cmake --build --preset release --target firn_fuzzers -j $(JOBS)
	$(PYTHON) -m pytest -n $(JOBS)
	.deps/connector-4/bin/python -m pytest -n $(JOBS) $(CONNECTOR_TESTS)

unit-tests: all
	@cmake --build --preset release --target firn_unit_tests firn_faults -j $(JOBS)
	build/tests/firn_unit_tests --gtest_brief=1

test-tools: $(VENV)/ready .deps/connector-4/ready .deps/dbt/ready .deps/promtool
	@command -v chromium >/dev/null || scripts/install-packages chromium

test-live: all test-tools $(LIVE_SERVERS)
	$(PYTHON) -m pytest -n $(JOBS) --dist loadfile tests/live $(ARGS)

test-trino: all $(VENV)/ready $(LAKE_SERVERS)
	$(PYTHON) -m pytest tests/trino $(or $(ARGS),--long)

packages: all $(VENV)/ready
	$(PYTHON) -m pytest tests/packages

drivers: all $(VENV)/ready .deps/drivers/ready
	$(PYTHON) -m pytest tests/drivers

tpc: all $(VENV)/ready .deps/tpc/ready
	PYTHONPATH=tests:python $(PYTHON) tests/tpc/check.py --generator .deps/tpc/bin/python --scale $(or $(SCALE),0.1)

soak: pipelines faults fuzz sanitize sanitize-threads

pipelines: all $(VENV)/ready
	$(PYTHON) -m pytest -n $(JOBS) tests/property/test_promise.py --pipelines $(or $(PIPELINES),20000)

faults: unit-tests $(VENV)/ready
	FIRN_SIMULATIONS=2000 build/tests/firn_unit_tests --gtest_filter='ScheduleSimulation.*'
	$(PYTHON) -m pytest -n $(JOBS) tests/faults tests/property/test_large_changes.py tests/property/test_long_groups.py --long

sanitize: TESTS = tests/sql tests/property tests/formats tests/faults/test_concurrency.py tests/faults/test_each_step.py
# The one left out runs 50,000 statements, for which this build is too slow.
sanitize-threads: TESTS = tests/faults/test_concurrency.py tests/clients/test_serve.py -k "not push_out"
sanitize sanitize-threads: build/build.ninja $(VENV)/ready
	cmake --preset $@
	cmake --build --preset $@ --target firn firn_unit_tests firn_faults -j $(JOBS)
	build/$@/tests/firn_unit_tests --gtest_brief=1
	FIRN_BINARY=build/$@/firn $(PYTHON) -m pytest -n $(JOBS) $(TESTS) --pipelines 50

fuzz: all $(VENV)/ready
	@scripts/install-packages clang-22 libclang-rt-22-dev
	cmake --preset fuzz
	cmake --build build/fuzz --target firn_fuzzers -j $(JOBS)
	FIRN_FUZZ_SECONDS=$(or $(SECONDS),60) $(PYTHON) -m pytest -n $(JOBS) tests/fuzz --long

# Building that peer takes Rust and a quarter of an hour, so it is left out when other parts are chosen.
bench: NEEDS_DBSP = $(or $(filter dbsp,$(ARGS)),$(if $(filter --only --help,$(ARGS)),,yes))
bench: all $(VENV)/bench-ready .deps/tpc/ready .deps/postgresql .deps/kafka/ready
	$(if $(NEEDS_DBSP),cargo build --quiet --release --locked --manifest-path bench/dbsp/Cargo.toml --target-dir .deps/dbsp)
	PYTHONPATH=tests:python $(PYTHON) -m bench $(ARGS)

bench-trino: all $(VENV)/bench-ready $(LAKE_SERVERS)
	PYTHONPATH=tests:python $(PYTHON) -m bench --only trino $(ARGS)

lint: all $(VENV)/ready
	@scripts/install-packages $(CLANG_FORMAT) $(CLANG_TIDY) $(subst ++,,$(CLANG_CXX))
	$(CLANG_FORMAT) --dry-run --Werror $(CXX_FILES)
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	cd web && npm run --silent lint
	$(CLANG_CXX) -x c++-header -std=gnu++20 -O2 -pthread -fpch-instantiate-templates cmake/standard_headers.h -o build/lint.pch
	run-$(CLANG_TIDY) -quiet -j $(JOBS) -p build -extra-arg=-O2 -extra-arg=-include-pch -extra-arg=$(CURDIR)/build/lint.pch '^$(CURDIR)/(src/|build/.*/Unity/)'
	run-$(CLANG_TIDY) -quiet -j $(JOBS) -p build '^$(CURDIR)/tests/'

format: $(VENV)/ready web/node_modules/.package-lock.json
	@scripts/install-packages $(CLANG_FORMAT)
	$(CLANG_FORMAT) -i $(CXX_FILES)
	$(VENV)/bin/ruff format
	cd web && npm run --silent format

clean:
	rm -rf build build-wheel

dependencies: $(DEPENDENCIES)

build/build.ninja: $(DEPENDENCIES)
	cmake --preset release
	@touch $@

.deps/packages: scripts/packages.txt
	@scripts/install-packages $$(cat $<)
	@command -v npm >/dev/null || scripts/install-packages npm
	@mkdir -p .deps && touch $@

web/node_modules/.package-lock.json: web/package-lock.json | .deps/packages
	cd web && npm ci --silent

.deps/promtool: | .deps/packages
	scripts/fetch-promtool $@

$(PYTHON): | .deps/packages
	python3 -m venv $(VENV)

.deps/duckdb/ready: scripts/fetch-duckdb | $(PYTHON)
	scripts/fetch-duckdb $(PYTHON) .deps/duckdb
	@touch $@

.deps/librdkafka/ready: scripts/fetch-librdkafka | $(PYTHON)
	scripts/fetch-librdkafka $(PYTHON) .deps/librdkafka
	@touch $@

.deps/nanoarrow/ready: scripts/fetch-nanoarrow | $(PYTHON)
	scripts/fetch-nanoarrow $(PYTHON) .deps/nanoarrow
	@touch $@

$(VENV)/ready: scripts/requirements.txt | $(PYTHON)
	$(PYTHON) -m pip install --quiet -r $<
	@touch $@

$(VENV)/bench-ready: scripts/requirements-bench.txt $(VENV)/ready
	$(PYTHON) -m pip install --quiet -r $<
	@touch $@

.deps/drivers/ready: scripts/fetch-drivers tests/drivers/node/package.json $(wildcard tests/drivers/go/*)
	scripts/fetch-drivers .deps/drivers
	@touch $@

.deps/postgresql: | .deps/packages
	scripts/install-postgresql
	@touch $@

.deps/kafka/ready: scripts/fetch-kafka
	scripts/fetch-kafka .deps/kafka
	@touch $@

.deps/seaweedfs/ready: scripts/fetch-seaweedfs
	scripts/fetch-seaweedfs .deps/seaweedfs
	@touch $@

.deps/trino/ready: scripts/fetch-trino
	scripts/fetch-trino .deps/trino
	@touch $@

.deps/connector-4/ready: scripts/requirements-connector-4.txt | .deps/packages
	python3 -m venv .deps/connector-4
	.deps/connector-4/bin/python -m pip install --quiet -r $<
	@touch $@

.deps/dbt/ready: scripts/requirements-dbt.txt | .deps/packages
	python3 -m venv .deps/dbt
	.deps/dbt/bin/python -m pip install --quiet --prefer-binary -r $<
	@touch $@

.deps/tpc/ready: scripts/requirements-tpc.txt | .deps/packages
	$(or $(TPC_PYTHON),python3) -m venv .deps/tpc
	.deps/tpc/bin/python -m pip install --quiet --only-binary :all: -r $<
	@touch $@
