.DEFAULT_GOAL := help
.PHONY: help demo test lint test-fast test-area test-areas test-long test-cluster record soak bench docs dist lock

export PATH := $(CURDIR)/.venv/bin:$(PATH)
# Some CI images set this. Every command would then compile Ansible and Messina anew.
unexport PYTHONDONTWRITEBYTECODE
# Every lab that a target starts then has ScyllaDB itself: the vendor's release, or your packages.
export MESSINA_LAB_SCYLLA_VERSION ?= $(SCYLLA)
export MESSINA_LAB_PACKAGES ?= $(if $(findstring ://,$(PACKAGES)),$(PACKAGES),$(abspath $(PACKAGES)))
VENV := .venv/installed
LOCK := uv pip compile --quiet --universal --generate-hashes --no-header --no-annotate pyproject.toml
PEER_LOCK := uv pip compile --quiet --generate-hashes --no-header --no-annotate - \
    --python-version 3.11 --python-platform x86_64-manylinux_2_36

help:
	@sed -n 's/^\([a-z-]*\):.*## /make \1\t/p' Makefile | expand -t 16

$(VENV): pyproject.toml requirements.lock scripts/setup.sh
	@scripts/setup.sh venv
	@touch $@

demo: $(VENV) ## Run the main job in a lab, and leave it running. SCYLLA=RELEASE or PACKAGES=DIRECTORY uses ScyllaDB itself.
	@messina-lab demo $(if $(ENGINE),--engine $(ENGINE))

test: $(VENV) ## Lint, types, the quick tests, and the main job in a new lab. KEEP_LAB=1 leaves that up.
	@scripts/setup.sh compiler jdk postgres
	@scripts/suites.sh main

lint: $(VENV) ## The linters, the type checker and the import rules.
	@scripts/setup.sh jdk
	ruff check
	ruff format --check
	mypy
	lint-imports
	python -m messina_lab.standin.build --lint
	ansible-lint </dev/null
	python scripts/lint_workflows.py

test-fast: $(VENV) ## The tests that need no lab.
	@scripts/setup.sh compiler postgres
	pytest tests/unit tests/postgres -m 'not long'

test-area: $(VENV) ## One AREA=NAME of the lab's tests, in a lab that stays up. ONLY=EXPRESSION picks some.
	@scripts/setup.sh compiler jq
	@scripts/suites.sh area $(AREA)

test-areas: $(VENV) ## Every area, one after another.
	@scripts/setup.sh compiler jq
	@scripts/suites.sh areas

test-long: $(VENV) ## The long tests of one SCENARIO=NAME, in a new lab. Run them all before a release.
	@scripts/setup.sh compiler jq
	@scripts/suites.sh long $(SCENARIO)

test-cluster: $(VENV) ## The tests that need no lab's hosts, on the cluster that CLUSTER=FILE describes.
	MESSINA_TEST_CLUSTER='$(or $(CLUSTER),$(error Name a file with CLUSTER=FILE: see docs/development/lab.md))' \
	    pytest $(patsubst %,tests/lab/standin/test_%.py,cdc_log cql describe recorded_cdc recordings) \
	    tests/lab/health/test_self_test.py $(patsubst %,tests/lab/reconcile/test_%.py,findings repair reports)

record: $(VENV) ## Record ScyllaDB's answers in tests/recordings, from the lab or from CLUSTER=FILE.
	MESSINA_TEST_CLUSTER='$(CLUSTER)' python -m tests.recordings.record

soak: $(VENV) ## A seeded campaign of faults, in a lab of its own. FAULTS=200 and SEED=1 choose it.
	MESSINA_SOAK_FAULTS=$(FAULTS) MESSINA_SOAK_SEED=$(SEED) pytest --capture=no tests/soak

bench: $(VENV) ## Measure beside peers, into build/bench.json. ONLY=NAME runs one. Needs root.
	@scripts/setup.sh compiler
	python -m benchmarks $(ONLY)

docs: $(VENV) ## Write docs/reference anew, after changing a command, a variable, a module or a playbook.
	python scripts/write_references.py

dist: $(VENV) ## Build the wheel and the collection's tarball, into dist.
	rm -rf dist
	python scripts/build_dist.py dist

lock: $(VENV) ## Renew the Python lock files: the controller's, the hosts' and the peers'.
	$(LOCK) --python-version 3.11 --group dev --output-file requirements.lock
	printf '%s\n' ansible packaging pip py-rattler | \
	    $(LOCK) --python-version 3.10 --excludes - --output-file roles/messina/files/requirements.lock
	echo cassandra-medusa==0.31.0 | $(PEER_LOCK) --only-binary :all: --output-file benchmarks/backup/medusa.lock
	printf '%s\n' dbt-postgres==1.11.0 dbt-core==1.11.16 | $(PEER_LOCK) --output-file benchmarks/history/dbt.lock
	printf '%s\n' 'dlt[postgres,sql_database,parquet]==1.31.0' 'sqlalchemy<2.1' connectorx | \
	    $(PEER_LOCK) --output-file benchmarks/history/dlt.lock
