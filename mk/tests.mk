# The tests of every change, and the slow matrix. docs/contributing/testing.md says what belongs where.

CARGO_TEST := $(WITH_VENV) $(CARGO) test --locked --no-fail-fast --workspace

.PHONY: test test-builds test-tools test-programs test-product test-matrix test-versions test-installs matrix-builds
test: test-builds ## Install what the tests need, and run all but the slow matrix
	$(CARGO_TEST)

test-builds:
	@scripts/setup.sh compilers
	@echo test-tools test-programs test-product | xargs -n 1 -P 0 $(MAKE)

# These three run at once, because each alone leaves a core idle for much of its time.
test-tools:
	@scripts/setup.sh test

test-programs:
	$(CARGO_TEST) --no-run

test-product: scripted-driver
	$(MAKE) library launcher TRACY=0.15 ON_DEMAND=0
	$(MAKE) library TRACY=0.15 ON_DEMAND=1

test-matrix: ## Test other Tracy versions, other drivers, the ways to install and other systems; needs micromamba
	@scripts/setup.sh micromamba
	@$(MAKE) --keep-going test-versions test-drivers test-installs test-ports DRIVERS='$(CONDA_DRIVERS)'

test-versions: test-tools ## Test with other versions and builds of Tracy's client
	$(WITH_VENV) scripts/marked-tests.sh 'make $@'

test-installs: ## Test each way to install, and the Python package; needs micromamba
	@scripts/setup.sh micromamba
	@scripts/setup.sh test
	@scripts/setup.sh installs
	$(CARGO_TEST) --test install

# The matrix builds or installs these when it needs them. They have folders of their own, so that can be done beside other tests.
matrix-builds:
	scripts/port.sh old-glibc $(MAKE) all scripted-driver
	for port in windows aarch64; do \
	    scripts/port.sh $$port $(MAKE) all && scripts/port.sh $$port $(MAKE) library ON_DEMAND=1 || exit; \
	done
	for port in macos android; do scripts/port.sh $$port $(MAKE) library || exit; done
	for tools in installs wine qemu; do scripts/setup.sh $$tools || exit; done
