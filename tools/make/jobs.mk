# Commands that work on a new machine. Each installs its packages, and only then starts a second
# make, which finds the tools in place.

PACKAGES := tools/make/packages.sh
# Every core, unless the user gave -j.
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

SOAK_SECONDS ?= 1800

.PHONY: run test test-quick bench soak ci-jobs
ci-jobs:
	@echo $(CI_JOBS)

run:
	@$(PACKAGES) build
	@$(MAKE) $(PARALLEL) $(BUILD)/bin/rampgc $(BUILD)/bin/rampgc-workload
	@tools/make/run.sh $(BUILD)

VARIANT_PACKAGES := $(call variant_for,$(TARGET_CPU)) $(filter musl,$(VARIANT))
CHECK = $(MAKE) $(PARALLEL) --output-sync=target --keep-going check

test: good-choice
	@$(PACKAGES) build test $(VARIANT_PACKAGES)
	+@$(CHECK)

test-quick:
	$(if $(SUITES)$(CHOSEN_FILES),$(error test-quick makes its own choice; give SUITES and FILES to `make test`))
	@$(PACKAGES) build quick $(VARIANT_PACKAGES)
	+@$(CHECK) SUITES='$(filter $(ALL_SUITES),$(QUICK_SUITES))' \
		FILES='$(filter $(addprefix tests/,$(addsuffix /%,$(ALL_SUITES))),$(QUICK_FILES))'

# One at a time, so that no benchmark runs beside another or beside the compiler.
bench:
	@$(PACKAGES) build bench
	@$(MAKE) $(PARALLEL) all $(BENCH_PROGRAMS)
	@for benchmark in bench-heap $(BENCHMARKS); do $(MAKE) $$benchmark || exit; done

soak:
	@$(PACKAGES) build test $(call variant_for,$(TARGET_CPU))
	@$(MAKE) $(PARALLEL) $(BUILD)/tests/gc
	CK_RUN_CASE=model_test RAMPGC_SOAK_SECONDS=$(SOAK_SECONDS) \
		CK_TIMEOUT_MULTIPLIER=$$(($(SOAK_SECONDS) / 600 + 2)) $(EMULATOR) $(BUILD)/tests/gc
