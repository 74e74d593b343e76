# What is built for other machines than this one. scripts/port.sh brings each its tools.

PORTS ?= windows aarch64 macos android unprofiled

.PHONY: dist dist-windows wheel portable-wheel test-ports
dist: ## Pack an installation for Linux with glibc 2.17 or later
	scripts/port.sh old-glibc $(MAKE) archive

dist-windows: ## Pack the DLL, its import libraries and the command for Windows
	scripts/port.sh windows $(MAKE) archive

wheel: ## Build the manylinux2014 wheel, with the command and the Python package
	scripts/port.sh old-glibc $(MAKE) portable-wheel

# The notices go into the wheel from the package's folder.
portable-wheel: launcher
	scripts/notices.sh $(LAUNCHER)/launcher.crates >python/tracy_opencl/THIRD-PARTY-NOTICES.txt
	maturin build --locked --release --compatibility manylinux2014 --out "$(DIST)" \
	    $(if $(filter-out 0.15,$(TRACY)),--features tracy-$(subst .,-,$(TRACY))); \
	status=$$?; rm python/tracy_opencl/THIRD-PARTY-NOTICES.txt; exit $$status

test-ports: ## Set up the other systems, and test on each of PORTS; needs micromamba
	@scripts/setup.sh micromamba
	@scripts/setup.sh test
	@failed=; for port in $(PORTS); do \
	    $(WITH_VENV) tests/ports/run.sh $$port || failed="$$failed $$port"; \
	done; \
	if [ -n "$$failed" ]; then echo "Failed on:$$failed"; exit 1; fi; echo "Passed on: $(PORTS)"
