# The benchmark: the programs of benches/, and their runner, crates/bench.

BENCH_DIR := $(TARGET_DIR)/bench
BENCH_OBJECTS := $(TARGET_DIR)/bench-objects
BENCH_HARNESS := $(addprefix $(BENCH_OBJECTS)/,main.o launches.o calls.o)
BENCH_CXX := $(CXX) -std=c++20 -O3 -DNDEBUG -DCL_TARGET_OPENCL_VERSION=120 -DCL_USE_DEPRECATED_OPENCL_1_2_APIS -Wall -Wextra
BENCH_LIBS := -s -Wl,--gc-sections,-rpath,'$$ORIGIN' -lOpenCL $(SYSTEM_LIBS)
# Tracy's client as the Rust programs have it, so that all variants pay the same for it.
BENCH_CLIENT := -isystem $(BENCH_OBJECTS)/tracy $(addprefix -DTRACY_,ENABLE NO_BROADCAST ONLY_LOCALHOST ONLY_IPV4 \
    NO_SYSTEM_TRACING NO_CONTEXT_SWITCH NO_SAMPLING NO_CODE_TRANSFER NO_CRASH_HANDLER NO_VERIFY)
BENCH_PROGRAMS := $(addprefix $(BENCH_DIR)/,plain idle-client tracy cpp cpp-on-demand rust rust-on-demand)

.PHONY: bench bench-programs bench-zones bench-launcher bench-runner FORCE
bench: bench-programs ## Compare costs with the floor and the peers; BENCH=--help lists the options
	$(WITH_VENV) $(BENCH_DIR)/bench $(BENCH)

bench-programs: bench-zones bench-launcher bench-runner ## Build the benchmark into a folder that runs without Rust

bench-zones: $(BENCH_PROGRAMS)

bench-launcher: | $(BENCH_DIR)/
	$(MAKE) launcher TRACY=0.15
	install -s $(addprefix $(TARGET_DIR)/launcher/0.15/,tracy-opencl libtracy_opencl_layer.so) $(BENCH_DIR)

bench-runner: scripted-driver | $(BENCH_DIR)/
	$(CARGO) build --locked --release -p tracy-opencl-bench
	install -s $(addprefix $(TARGET_DIR)/release/,bench libtracy_opencl_scripted_driver.so) $(BENCH_DIR)

$(BENCH_DIR)/ $(BENCH_OBJECTS)/:
	mkdir -p $@

$(BENCH_HARNESS): $(BENCH_OBJECTS)/%.o: benches/%.cpp $(wildcard benches/*.h*) | $(BENCH_OBJECTS)/
	$(BENCH_CXX) -c $< -o $@

$(BENCH_OBJECTS)/client.o: | $(BENCH_OBJECTS)/
	manifest=$$($(CARGO) metadata --locked --format-version=1 --features capi --filter-platform x86_64-unknown-linux-gnu \
	    | grep -o '[^"]*/tracy-client-sys-0\.31\.[0-9]*/Cargo\.toml') \
	    && ln -sfn "$${manifest%/*}/tracy" $(BENCH_OBJECTS)/tracy
	$(BENCH_CXX) $(BENCH_CLIENT) -w -c $(BENCH_OBJECTS)/tracy/TracyClient.cpp -o $@

$(BENCH_PROGRAMS): $(BENCH_HARNESS) | $(BENCH_DIR)/

$(BENCH_DIR)/plain: benches/zones.cpp
	$(BENCH_CXX) -Iinclude $^ $(BENCH_LIBS) -o $@

$(BENCH_DIR)/idle-client: benches/zones.cpp $(BENCH_OBJECTS)/client.o
	$(BENCH_CXX) -Iinclude $^ $(BENCH_LIBS) -o $@

$(BENCH_DIR)/tracy: benches/zones.cpp $(BENCH_OBJECTS)/client.o
	$(BENCH_CXX) $(BENCH_CLIENT) $^ $(BENCH_LIBS) -o $@

$(BENCH_DIR)/cpp: benches/zones.cpp $(BENCH_OBJECTS)/client.o FORCE
	$(MAKE) library TRACY=0.15 ON_DEMAND=0
	install -s $(TARGET_DIR)/c/0.15/libtracy_opencl.so.0 $(BENCH_DIR)
	$(BENCH_CXX) -Iinclude $(BENCH_CLIENT) $(filter-out FORCE,$^) $(BENCH_DIR)/libtracy_opencl.so.0 $(BENCH_LIBS) -o $@

$(BENCH_DIR)/cpp-on-demand: benches/zones.cpp FORCE
	$(MAKE) library TRACY=0.15 ON_DEMAND=1
	install -Ds $(TARGET_DIR)/c/0.15-on-demand/libtracy_opencl.so.0 $(BENCH_DIR)/on-demand/libtracy_opencl.so.0
	$(BENCH_CXX) -Iinclude -DTRACY_ENABLE $(filter-out FORCE,$^) $(BENCH_DIR)/on-demand/libtracy_opencl.so.0 \
	    -Wl,-rpath,'$$ORIGIN/on-demand' $(BENCH_LIBS) -o $@

$(BENCH_DIR)/rust: BENCH_FEATURE := tracy
$(BENCH_DIR)/rust-on-demand: BENCH_FEATURE := ondemand
$(BENCH_DIR)/rust $(BENCH_DIR)/rust-on-demand: FORCE
	$(CARGO) rustc --locked --release -p tracy-opencl-bench-zones --lib --crate-type staticlib --features $(BENCH_FEATURE)
	$(CXX) $(BENCH_HARNESS) $(TARGET_DIR)/release/libtracy_opencl_bench_zones.a $(BENCH_LIBS) -o $@
