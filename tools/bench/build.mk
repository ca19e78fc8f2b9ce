# rampgc-bench, and the portable workloads compiled once for each header in peers/.

PEER_HEADERS := malloc libgc no-barrier
METER_SOURCES := $(addprefix tools/workloads/,meter.c step_log.c number.c)
RAMPGC_ONLY := runtime frames external population handles finalizers weak fibers \
	forest wait rounds peers standin
PORTABLE_SOURCES := $(filter-out $(RAMPGC_ONLY:%=tools/workloads/%.c),$(wildcard tools/workloads/*.c))
peer_flags = -DPEER_HEADER='"tools/bench/peers/$(1).h"'
peer_objects = $(patsubst %.c,$(BUILD)/obj/peer-$(1)/%.o,$(PORTABLE_SOURCES) $(2))

define peer_rule
$(BUILD)/obj/peer-$(1)/%.o: %.c $(SETTINGS_FILE)
	@mkdir -p $$(@D)
	$$(call say,CC,$$< for $(1)) $$(COMPILE) $(call peer_flags,$(1)) $$< -o $$@
endef
$(foreach header,$(PEER_HEADERS),$(eval $(call peer_rule,$(header))))
tidy/tools/bench/peers/runtime.c: TIDY_FLAGS += $(call peer_flags,libgc)

PEER_PROGRAMS := $(addprefix $(BUILD)/bench/workload-,$(PEER_HEADERS) mimalloc)
$(BUILD)/bench/workload-malloc $(BUILD)/bench/workload-mimalloc: \
	$(call peer_objects,malloc,tools/bench/peers/runtime.c)
$(BUILD)/bench/workload-mimalloc: private PEER_LIBS := -lmimalloc
$(BUILD)/bench/workload-libgc: $(call peer_objects,libgc,tools/bench/peers/runtime.c)
$(BUILD)/bench/workload-libgc: private PEER_LIBS := -lgc
$(BUILD)/bench/workload-no-barrier: $(call peer_objects,no-barrier,tools/workloads/runtime.c) \
	$$(WORKLOAD_LIBRARY)
$(BUILD)/bench/workload-no-barrier: private PEER_LIBS = $(LIBRARY_LIBS)
$(PEER_PROGRAMS):
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) $^ $(JANSSON_LIBS) $(PEER_LIBS) -o $@

BENCH_SOURCES := $(wildcard tools/bench/*.c) $(METER_SOURCES)

$(BUILD)/bench/rampgc-bench: $(call objects,$(BENCH_SOURCES)) $$(LIBTOOLS) $(LIBRAMPGC)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) -Wl,--as-needed $^ $(TOOL_LIBS) -o $@

$(BUILD)/java/bench/Workload.class: tools/bench/java/Workload.java
	@mkdir -p $(@D)
	$(call say,JAVAC,$<) $(JAVAC) -d $(@D) $<

BENCH_PROGRAMS += $(BUILD)/bench/rampgc-bench $(PEER_PROGRAMS) \
	$(if $(HAVE_JDK),$(BUILD)/java/bench/Workload.class)

# BENCH_ARGS='--runs 9 churn:1024' goes to rampgc-bench.
.PHONY: bench-heap
bench-heap: all $$(BENCH_PROGRAMS)
	@$(BUILD)/bench/rampgc-bench $(BENCH_ARGS)

# BENCH_ARGS='--runs 1 --library FOLDER nix ecl' makes a choice.
.PHONY: bench-runtimes
bench-runtimes:
	@$(PACKAGES) build bench-runtimes $(if $(filter x86_64,$(HOST_CPU)),crystal)
	@$(MAKE) $(PARALLEL) $(BUILD)/bench/rampgc-bench $(if $(filter --library%,$(BENCH_ARGS)),,$(LIBGC))
	@$(BUILD)/bench/rampgc-bench --jobs runtimes $(BENCH_ARGS)

RUBY_JOBS ?= $(wildcard tools/bench/ruby/jobs/*.rb) $(patsubst %,$(OWN_RUBY)/source/benchmark/gc/%.rb, \
	aobench binary_trees hash1 hash2 pentomino redblack ring)

# RUBY_JOBS='app.rb' measures other scripts, and BENCH_ARGS='--runs 3' goes to rampgc-bench.
.PHONY: bench-ruby
bench-ruby: own-ruby
	@$(MAKE) $(PARALLEL) $(ON_OWN_RUBY) $(OWN_RUBY)/extensions/pauses.so $(BUILD)/bench/rampgc-bench
	@$(BUILD)/bench/rampgc-bench --jobs ruby --timeout 600 $(BENCH_ARGS) $(RUBY_JOBS)

# The benchmarks of single parts: the recorder, and condensing for cross-heap rounds.
PART_BENCHMARKS := $(basename $(notdir $(wildcard tools/bench/parts/*.c)))
BENCHMARKS += $(PART_BENCHMARKS:%=bench-%)
BENCH_PROGRAMS += $(PART_BENCHMARKS:%=$(BUILD)/bench/%)

$(PART_BENCHMARKS:%=$(BUILD)/bench/%): $(BUILD)/bench/%: $(BUILD)/obj/tools/bench/parts/%.o \
		$$(LIBTOOLS) $(LIBRAMPGC)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) -Wl,--as-needed $^ $(TOOL_LIBS) -o $@

.PHONY: $(PART_BENCHMARKS:%=bench-%)
$(PART_BENCHMARKS:%=bench-%): bench-%: $(BUILD)/bench/%
	@$(EMULATOR) $<

$(BUILD)/bench/gate-probe: $(call objects,tools/bench/gate/probe.c $(METER_SOURCES) \
		tools/workloads/node.c tools/workloads/runtime.c) $$(WORKLOAD_LIBRARY)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) $^ $(LIBRARY_LIBS) -o $@

.PHONY: gate gate-update
gate gate-update:
	@$(PACKAGES) build gate
	@$(MAKE) $(PARALLEL) $(BUILD)/bin/rampgc-workload $(BUILD)/bench/gate-probe
	@tools/bench/gate/gate.sh $(BUILD) tools/bench/gate/limits.txt $(if $(filter %-update,$@),--update)

CI_JOBS += gate
