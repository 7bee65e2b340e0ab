# Needs Rust, Python 3.11 or later, and make. Everything else is installed into .tools.

TOOLS := $(CURDIR)/.tools
UV := $(TOOLS)/uv/bin/uv
SAM := $(TOOLS)/sam/installed
MINISTACK := $(TOOLS)/ministack/installed
CHECKOV := $(TOOLS)/checkov/installed
LINTERS := $(TOOLS)/linters/bin
TOFU := $(TOOLS)/tofu/bin/tofu
CDK := $(TOOLS)/cdk/node_modules
MATURIN := $(TOOLS)/wheel/installed
AWSCLI := $(TOOLS)/awscli/installed
RELEASED := $(TOOLS)/released
SPECS := $(TOOLS)/specs/github.json
FAUXQS := $(TOOLS)/fauxqs/node_modules
AXE := $(TOOLS)/axe/node_modules
RELEASE := $(or $(CARGO_TARGET_DIR),target)/release
# By path: make looks up a simple command on the PATH that it was started with.
BIN := $(TOOLS)/sam/bin
# Builds only the programs that are named. There are no examples: asking for them picks the features that
# `build` does, so the two share the SDK. Incremental compilation would only slow a first build down.
BUILD := cargo build --workspace --locked --examples --config build.incremental=false

export PATH := $(BIN):$(PATH)
export SAM_CLI_TELEMETRY := 0
export AWS_EC2_METADATA_DISABLED := true
export PYTHONPATH := $(CURDIR)/tests

.PHONY: demo playground screenshot invoke test test-ui test-iac lint package bundle wheel dist simulate bench fuzz tools programs functions build release released record-release record-logs clean

# With STAY=1 its stack stays up until Ctrl-C. Its first half mostly waits, so `dlo` is built meanwhile.
demo: programs
	@$(BIN)/python -m demo $(if $(STAY),--stay) --build-dlo "$(BUILD) --quiet --bin=dlo"

# `dlo ui` on an outage that is under way.
playground: programs
	@$(BUILD) --bin=dlo --bin=dlo-fake
	@$(BIN)/python -m demo.playground

# Rewrites the README's picture. Needs Chromium.
screenshot: programs
	@$(BUILD) --bin=dlo --bin=dlo-fake
	$(BIN)/python -m demo.playground.screenshot

# Each function once, through `cargo lambda watch` and `cargo lambda invoke`.
invoke: tools build
	@$(BIN)/python -m demo.invoke

test: tools build released $(AWSCLI) $(MATURIN)
	cargo test --workspace
	$(BIN)/pytest

# `dlo ui` in a browser. Needs Chromium and Node.
test-ui: tools build $(AXE)
	$(BIN)/pytest --numprocesses=4 tests/ui

# The Terraform module and the CDK example. Needs x86-64 Linux and Node.
test-iac: tools build $(TOFU) $(CDK)
	$(BIN)/pytest --numprocesses=2 tests/iac

lint: $(SAM) $(CHECKOV) $(LINTERS)/cargo-machete
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- --deny warnings
	$(LINTERS)/cargo-machete
	$(LINTERS)/cargo-deny --locked check licenses bans sources
	$(BIN)/sam validate --lint --region us-east-1
	$(TOOLS)/checkov/bin/checkov --file template.yaml --skip-download --compact --quiet
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy

# A range, or one seed to see its log. `SEEDS="sabotage 0..200"` shows that planted bugs are caught.
SEEDS ?= 0..1000
simulate: release
	$(RELEASE)/simulate $(SEEDS)

# The function and the floor are built as `sam build` does it, which optimises more than `release`.
NATIVE = $(if $(filter aarch64,$(shell uname -m)),--arm64)
bench: release $(SAM) $(if $(filter cross_check,$(ONLY)),$(FAUXQS))
	$(BIN)/cargo-lambda lambda build --release $(NATIVE) --bin archive-to-s3 --bin floor
	$(BIN)/python -m bench $(ONLY)
ifndef ONLY
	cargo bench --package dlo-model --bench diagnosis
	$(RELEASE)/simulate measure
endif

# Needs a nightly toolchain, and `cargo install --locked cargo-fuzz`.
FUZZ_SECONDS ?= 60
fuzz:
	for target in letter alarm log; do \
	  mkdir -p tests/fuzz/corpus/$$target; \
	  cargo +nightly fuzz run --fuzz-dir tests/fuzz --sanitizer none $$target tests/fuzz/corpus/$$target tests/fuzz/seeds/$$target -- \
	    -dict=tests/fuzz/words.dict -len_control=0 -max_total_time=$(FUZZ_SECONDS) -timeout=5 || exit 1; \
	done

# What a user deploys, for this machine's architecture unless another is given.
ARCHITECTURE ?= $(if $(filter aarch64 arm64,$(shell uname -m)),arm64,x86_64)
package: $(SAM)
	$(BIN)/sam build --parameter-overrides Architecture=$(ARCHITECTURE)
	$(BIN)/python tools/check_glibc.py .aws-sam/build/*/bootstrap

bundle: package
	$(BIN)/python tools/bundle.py .aws-sam/build $(ARCHITECTURE) dist

# `dlo` for this machine, as a wheel and as an archive. With zig, it runs on older Linux too.
PORTABLE = $(if $(filter Linux,$(shell uname -s)),--zig --compatibility manylinux_2_28)
wheel: $(MATURIN)
	PATH="$(<D)/bin:$$PATH" maturin build --release --manifest-path cli/Cargo.toml --out dist $(PORTABLE)
	python3 tools/pack.py dist/dead_letter_office-*.whl

dist: bundle wheel

# The tools install while the functions compile.
programs:
	@echo "Building the functions, and installing SAM and MiniStack into .tools."
	@echo "The first time takes about four minutes on two cores, mostly to compile the AWS SDK."
	@$(MAKE) --no-print-directory --jobs=2 functions tools

functions:
	@$(BUILD) --bin=archive-to-s3 --bin=open-ticket --bin=alarm-to-chat

build:
	cargo build --workspace --all-targets --locked

release:
	cargo build --release --workspace --locked --bin dlo --bin dlo-fake --bin simulate

# The released `dlo`, which the tests run on ledgers that are newer than it.
released: $(RELEASED)/dlo

$(RELEASED)/dlo: tools/build_released.py
	python3 $< $(@D) dlo

# Rewrites tests/released/v1, which is needed only to record more of what the release did.
record-release: tools build
	python3 tools/build_released.py $(RELEASED) dlo archive-to-s3 open-ticket alarm-to-chat
	$(BIN)/python -m harness.released

# Rewrites tests/logs. Needs Node, a JDK and Debian's apt. Then review the snapshot of their errors.
record-logs: | $(UV)
	sh tests/logs/record/install.sh $(UV) $(TOOLS)/consumers
	cd tests/logs && $(TOOLS)/consumers/python/bin/python -m record $(TOOLS)/consumers $(ONLY)

tools: $(SAM) $(MINISTACK) $(SPECS)

$(SPECS): tools/fetch_specs.py
	python3 $< $(@D)

$(LINTERS)/cargo-machete: tools/fetch_conda.py $(TOOLS)/conda/installed
	$(TOOLS)/conda/bin/python $< $(TOOLS)/linters cargo-deny cargo-machete
	@touch $@

$(TOFU): tools/fetch_conda.py $(TOOLS)/conda/installed
	$(TOOLS)/conda/bin/python $< $(TOOLS)/tofu terraform-provider-aws opentofu
	@touch $@

$(CDK): deploy/cdk/package.json
	mkdir -p $(@D) && cp $< $(@D)
	npm install --silent --ignore-scripts --no-package-lock --prefix $(@D)
	@touch $@

$(TOOLS)/%/installed: tools/%.txt | $(UV)
	@echo "Installing $< into .tools/$*"
	@$(UV) venv --quiet --clear --python python3 $(@D)
	@$(UV) pip install --quiet --python $(@D) --requirement $<
	@touch $@

$(AXE):
	npm install --silent --ignore-scripts --prefix $(@D) axe-core@4.14.1

$(FAUXQS):
	npm install --silent --ignore-scripts --prefix $(@D) fauxqs@1.9.2

$(UV):
	python3 -m venv $(TOOLS)/uv
	$(TOOLS)/uv/bin/pip install --quiet uv==0.13.15

clean:
	rm -rf $(TOOLS) .aws-sam
	cargo clean
