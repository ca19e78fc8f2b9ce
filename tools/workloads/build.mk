# rampgc-workload. It links the library that embedders get, so only the public API is in reach.

WORKLOAD_SOURCES := $(wildcard tools/workloads/*.c)
ifeq ($(HAVE_SWAPCONTEXT),)
WORKLOAD_SOURCES := $(filter-out %/fibers.c,$(WORKLOAD_SOURCES))
endif
# That library is one finished object, which link-time optimisation could not see into.
WORKLOAD_LIBRARY := $(if $(filter lto,$(VARIANT)),$(LIBRAMPGC),$(BUILD)/lib/librampgc.a)

$(BUILD)/bin/rampgc-workload $(STATIC)/rampgc-workload: $(call objects,$(WORKLOAD_SOURCES)) \
		$(WORKLOAD_LIBRARY)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) $^ $(JANSSON_LIBS) $(LIBRARY_LIBS) -o $@

# It stands beside rampgc, in either kind of build.
$(BUILD)/bin/three-arms.sh $(STATIC)/three-arms.sh: tools/workloads/three-arms.sh
	@install -D $< $@

ALL += $(BUILD)/bin/rampgc-workload $(BUILD)/bin/three-arms.sh
static: $(STATIC)/rampgc-workload $(STATIC)/three-arms.sh
