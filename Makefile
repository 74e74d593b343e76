PREFIX ?= /usr/local
DESTDIR ?=
TRACY ?= 0.15
ON_DEMAND ?= 0
LIVE ?= 0
DIST ?= dist
CARGO ?= cargo
# A Rust target, for another system than this.
TARGET = $(CARGO_BUILD_TARGET)

# one_of VARIABLE, VALUES
one_of = $(if $(filter $2,$($1)),,$(error $1 must be one of $2, not "$($1)"))
$(call one_of,TRACY,0.15 0.14 0.13.1)
$(call one_of,ON_DEMAND,0 1)
$(call one_of,LIVE,0 1)

VERSION := $(shell awk -F '"' '/^version = /{print $$2; exit}' Cargo.toml)
TARGET_DIR := $(or $(CARGO_TARGET_DIR),target)
VARIANT := $(TRACY)$(if $(filter 1,$(ON_DEMAND)),-on-demand)
BUILD := $(TARGET_DIR)$(TARGET:%=/%)/c/$(VARIANT)
LAUNCHER := $(TARGET_DIR)$(TARGET:%=/%)/launcher/$(TRACY)
SYSTEM := $(or $(TARGET),$(shell uname -s))
IS_WINDOWS := $(findstring windows,$(SYSTEM))$(findstring _NT,$(SYSTEM))
IS_MACOS := $(findstring apple,$(SYSTEM))$(findstring Darwin,$(SYSTEM))
LIBRARY := $(BUILD)/$(if $(IS_WINDOWS),tracy_opencl.dll,libtracy_opencl.$(if $(IS_MACOS),dylib,so))
COMMAND := $(LAUNCHER)/tracy-opencl$(if $(IS_WINDOWS),.exe)
NOTICES := $(BUILD)/THIRD-PARTY-NOTICES.txt
SYSTEM_LIBS := -lstdc++ -lpthread -ldl -lm
WITH_VENV := PATH="$(abspath $(TARGET_DIR))/venv/bin:$$PATH"

# The outputs are files with prerequisites, so that `sudo make install` after `make` needs no cargo.
# Every crate counts for every output: cargo knows which of them it must build again.
SOURCES := Cargo.toml Cargo.lock exported-symbols.txt scripts/build.sh scripts/seal.sh \
    $(wildcard $(addprefix crates/*/*.,toml rs txt)) $(shell find src crates/*/src -type f)

export CARGO
MAKEFLAGS += --no-print-directory
ifneq ($(TARGET),)
export CARGO_BUILD_TARGET := $(TARGET)
endif
.DELETE_ON_ERROR:
# Cargo uses every core already.
.NOTPARALLEL:
.PHONY: all help library launcher scripted-driver install uninstall archive demo lint header clean

all: library launcher $(NOTICES) ## Build everything that `install` installs

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1\t\2/p' $(MAKEFILE_LIST) | expand -t 18
	@echo
	@echo 'Variables: PREFIX=/usr/local DESTDIR= TRACY=0.15|0.14|0.13.1 ON_DEMAND=0|1 LIVE=0|1 TARGET='

library: $(LIBRARY) ## Build the C library

$(LIBRARY): $(SOURCES)
	scripts/build.sh library $(BUILD) $(TRACY) $(ON_DEMAND)

$(BUILD)/libtracy_opencl.a: $(LIBRARY) ;

launcher: $(COMMAND) ## Build the launcher and its layer

$(COMMAND): $(SOURCES)
	scripts/build.sh launcher $(LAUNCHER) $(TRACY)

$(LAUNCHER)/libtracy_opencl_layer.so: $(COMMAND) ;

scripted-driver:
	$(CARGO) build --locked --release -p tracy-opencl-scripted-driver

$(NOTICES): $(LIBRARY) $(COMMAND) scripts/notices.sh
	scripts/notices.sh $(BUILD)/library.crates $(LAUNCHER)/launcher.crates >$@

install_in = scripts/install.sh install "$1" $(VERSION) $(TRACY) $(BUILD) $(LAUNCHER) $(NOTICES)
# `PREFIX=~/.local` reaches make unexpanded from some shells.
DESTINATION = $(DESTDIR)$(if $(filter ~/%,$(firstword $(PREFIX))),$(subst ~/,$(HOME)/,$(PREFIX)),$(PREFIX))

install: all ## Install under PREFIX
	$(call install_in,$(DESTINATION))

uninstall: ## Undo `install`
	scripts/install.sh uninstall "$(DESTINATION)"

RELEASE = tracy-opencl-$(VERSION)-$(or $(TARGET),$(shell $(CARGO) -vV | sed -n 's/^host: //p'))

archive: all ## Pack an installation that works wherever it is unpacked, built with this machine's tools
	rm -rf $(BUILD)/dist
	$(call install_in,$(BUILD)/dist/$(RELEASE))
	mkdir -p "$(DIST)"
	tar --create --gzip --sort=name --owner=0 --group=0 --file "$(DIST)/$(RELEASE).tar.gz" -C $(BUILD)/dist $(RELEASE)

# The source's full path lets the viewer show it.
$(BUILD)/demo: examples/pipeline.cpp examples/image.h $(wildcard include/*.h) $(LIBRARY)
	$(CXX) -O2 -g -DTRACY_ENABLE -Iinclude "$(abspath $<)" -L$(BUILD) -Wl,-rpath,'$$ORIGIN' -ltracy_opencl -lOpenCL -o $@

demo: ## Capture an example in demo.tracy; with LIVE=1, show it in your Tracy viewer
	@$(if $(filter 1,$(ON_DEMAND)),$(error The demo is too short for ON_DEMAND=1))
	@scripts/setup.sh $(if $(filter 1,$(LIVE)),live,demo)
	@$(MAKE) $(BUILD)/demo
ifeq ($(LIVE),1)
	@echo "Connect a Tracy $(TRACY) viewer to 127.0.0.1:$${TRACY_PORT:-8086}. The example waits for it; Ctrl-C gives up."
	@TRACY_PORT=$${TRACY_PORT:-8086} TRACY_NO_EXIT=1 $(BUILD)/demo
else
	@$(WITH_VENV) scripts/tracy-server.sh $(TRACY) >/dev/null
	$(WITH_VENV) $(CARGO) run --locked -p tracy-opencl-testkit --bin zone-table -- --tracy $(TRACY) --output demo.tracy -- $(BUILD)/demo
endif

lint: ## Check formatting, lints, every feature combination and the docs
	@scripts/setup.sh lint
	@$(WITH_VENV) scripts/lint.sh

header: ## Rewrite include/TracyOpenCLAbi.h from src/ffi.rs
	REWRITE_HEADER=1 $(CARGO) test --locked -p tracy-opencl --test abi

clean: ## Remove what was built
	$(CARGO) clean
	rm -rf dist demo.tracy

-include mk/*.mk
