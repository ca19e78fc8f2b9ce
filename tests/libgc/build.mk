# The suite is itself a libgc program. It finds our library by RUNPATH, which LD_LIBRARY_PATH can
# override with the system's.

ROOTS_PLUGIN := $(BUILD)/tests/libgc-plugin.so
ROOTS_PLUGIN_OBJECT := $(call objects,tests/libgc/programs/plugin.c)

$(ROOTS_PLUGIN_OBJECT): FOLDER_FLAGS += -fPIC
$(ROOTS_PLUGIN): $(ROOTS_PLUGIN_OBJECT)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) -shared $^ -o $@

$(BUILD)/tests/libgc: private SUITE_LIBS = $(LIBGC) \
	-Wl,--enable-new-dtags,-rpath,$(abspath $(dir $(LIBGC)))
$(BUILD)/tests/libgc: | $(LIBGC) $(ROOTS_PLUGIN)

# Debian has Crystal for x86-64 alone.
CRYSTAL_RUNS ?= 10
.PHONY: test-crystal test-runtimes
test-crystal:
ifeq ($(HOST_CPU),x86_64)
	@$(PACKAGES) build test crystal
	@$(MAKE) $(PARALLEL) all $(BUILD)/tests/libgc
	RAMPGC_TEST_CRYSTAL_RUNS=$(CRYSTAL_RUNS) CK_TIMEOUT_MULTIPLIER=4 CK_RUN_CASE=crystal_test \
		$(BUILD)/tests/libgc
else
	@echo 'skipped: Debian has no Crystal for this architecture'
endif

CI_JOBS += test-crystal

# Neko, ECL, Asymptote, Nix and Inkscape too, which are too much for every CI run.
test-runtimes:
	@$(PACKAGES) build test runtimes
	@$(MAKE) $(PARALLEL) all $(BUILD)/tests/libgc
	RAMPGC_TEST_ALL_RUNTIMES=1 CK_RUN_CASE=runtimes_test $(BUILD)/tests/libgc
	@$(MAKE) test-crystal CRYSTAL_RUNS=200
