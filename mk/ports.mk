# What is built for other machines than this one. scripts/port.sh brings each its tools.

PORTS ?= windows aarch64 macos android unprofiled

.PHONY: dist dist-windows wheel wheel-windows portable-wheel test-ports
dist: ## Pack an installation for Linux with glibc 2.17 or later
	scripts/port.sh old-glibc $(MAKE) archive

dist-windows: ## Pack the library, the command and its layer for Windows
	TO_SHIP=1 scripts/port.sh windows $(MAKE) archive

wheel: ## Build the manylinux2014 wheel, with the command and the Python package
	scripts/port.sh old-glibc $(MAKE) portable-wheel

wheel-windows: ## Build the win_amd64 wheel
	TO_SHIP=1 scripts/port.sh windows $(MAKE) portable-wheel

# The notices go into the wheel from the package's folder.
portable-wheel: launcher
	scripts/notices.sh $(LAUNCHER)/launcher.crates >python/tracy_opencl/THIRD-PARTY-NOTICES.txt
	maturin build --locked --release $(if $(IS_WINDOWS),,--compatibility manylinux2014) --out "$(DIST)" \
	    $(if $(CARGO_CONFIG),--config "$(CARGO_CONFIG)") $(if $(filter-out 0.15,$(TRACY)),--features tracy-$(subst .,-,$(TRACY))); \
	status=$$?; rm python/tracy_opencl/THIRD-PARTY-NOTICES.txt; exit $$status

test-ports: ## Set up the other systems, and test on each of PORTS; needs micromamba
	@scripts/setup.sh micromamba
	@scripts/setup.sh test
	@failed=; for port in $(PORTS); do \
	    $(WITH_VENV) tests/ports/run.sh $$port || failed="$$failed $$port"; \
	done; \
	if [ -n "$$failed" ]; then echo "Failed on:$$failed"; exit 1; fi; echo "Passed on: $(PORTS)"
