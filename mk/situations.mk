# The long and the far-flung runs of tests/situations.

SITUATIONS := $(WITH_VENV) $(CARGO) test --locked -p tracy-opencl --test situations
CONDA_DRIVERS := pocl-cpu intel-opencl-rt
DRIVERS ?= $(CONDA_DRIVERS) oclgrind rusticl

.PHONY: soak test-drivers situations-bundle
soak: ## Send 10 million zones from 4 threads, and check that none is lost and memory is flat
	$(SITUATIONS) -- --ignored --nocapture soak::

test-drivers: ## Run the situations and the launcher on other CPU drivers; needs micromamba, oclgrind and mesa-opencl-icd
	@$(if $(filter $(CONDA_DRIVERS),$(DRIVERS)),scripts/setup.sh micromamba)
	@scripts/setup.sh test
	$(CARGO) test --locked --workspace --test situations --test c_api --test layer --no-run
	@failed=; for driver in $(DRIVERS); do \
	    $(WITH_VENV) tests/situations/on-driver.sh $(TARGET_DIR)/drivers $$driver || failed="$$failed $$driver"; \
	done; \
	if [ -n "$$failed" ]; then echo "Failed on:$$failed"; exit 1; fi; echo "Passed on: $(DRIVERS)"

situations-bundle: scripted-driver ## Pack the situations for a machine without Rust or a network
	$(MAKE) library TRACY=0.15 ON_DEMAND=0
	$(MAKE) library TRACY=0.15 ON_DEMAND=1
	$(WITH_VENV) tests/situations/bundle.sh $(TARGET_DIR) $(TARGET_DIR)/situations-bundle
