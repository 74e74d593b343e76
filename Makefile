PREFIX ?= /usr/local
TRACY ?= 0.15
ON_DEMAND ?= 0
CARGO ?= cargo

TARGET_DIR := $(or $(CARGO_TARGET_DIR),target)
VARIANT := $(TRACY)$(if $(filter 1,$(ON_DEMAND)),-on-demand)
BUILD := $(TARGET_DIR)/c/$(VARIANT)

CLIENT_0.15 := _bundled
CLIENT_0.14 := _bundled-0-14
CLIENT_0.13.1 := _bundled-0-13
CLIENT := $(or $(CLIENT_$(TRACY)),$(error TRACY must be 0.15, 0.14 or 0.13.1, not "$(TRACY)"))
SYSTEM_LIBS := -lstdc++ -lpthread -ldl -lm
SOURCES := Cargo.toml $(shell find src -name '*.rs')

.PHONY: library
library: $(BUILD)/libtracy_opencl.so $(BUILD)/libtracy_opencl.a

$(BUILD)/tracy_opencl.o: $(SOURCES) exported-symbols.txt scripts/seal.sh
	mkdir -p $(BUILD)
	$(CARGO) rustc --release --lib --crate-type staticlib \
	    --features capi,$(CLIENT)$(if $(filter 1,$(ON_DEMAND)),$(comma)_bundled-on-demand)
	scripts/seal.sh $(TARGET_DIR)/release/libtracy_opencl.a exported-symbols.txt $@

$(BUILD)/libtracy_opencl.a: $(BUILD)/tracy_opencl.o
	rm -f $@ && $(AR) rcs $@ $<

$(BUILD)/libtracy_opencl.so: $(BUILD)/tracy_opencl.o
	$(CC) -shared -Wl,-soname,libtracy_opencl.so.0,-z,nodelete,-z,defs,--gc-sections $< $(SYSTEM_LIBS) -o $@.0
	ln -sf libtracy_opencl.so.0 $@

comma := ,

-include mk/*.mk

LAUNCHER := $(TARGET_DIR)/launcher/$(TRACY)
LAYER_SOURCES := $(SOURCES) $(shell find crates/layer crates/outputs -name '*.rs' -not -path '*/tests/*')

.PHONY: launcher scripted-driver
launcher: $(LAUNCHER)/tracy-opencl $(LAUNCHER)/libtracy_opencl_layer.so

$(LAUNCHER)/tracy-opencl: $(shell find crates/launcher/src crates/outputs/src -name '*.rs')
	mkdir -p $(LAUNCHER)
	TRACY_OPENCL_VIEWER=$(TRACY) $(CARGO) build --release -p tracy-opencl-launcher --bin tracy-opencl
	install $(TARGET_DIR)/release/tracy-opencl $@

$(LAUNCHER)/libtracy_opencl_layer.so: $(LAYER_SOURCES) crates/layer/exported-symbols.txt scripts/seal.sh
	mkdir -p $(LAUNCHER)
	$(CARGO) rustc --release -p tracy-opencl-layer --lib --crate-type staticlib --features tracy-$(subst .,-,$(TRACY))
	scripts/seal.sh $(TARGET_DIR)/release/libtracy_opencl_layer.a crates/layer/exported-symbols.txt $(LAUNCHER)/layer.o
	$(CC) -shared -Wl,-z,nodelete,-z,defs,--gc-sections $(LAUNCHER)/layer.o $(SYSTEM_LIBS) -o $@

scripted-driver:
	$(CARGO) build --release -p tracy-opencl-scripted-driver
