# librampgc, and librampgc-bridge for runtimes that keep their own collector.

VERSION := 0.1.0
SOVERSION := 1
# An APK takes only libraries whose names end in .so.
SO := so$(if $(ANDROID),,.$(SOVERSION))
# tools/make/cmake/CMakeLists.txt has the same patterns.
BRIDGE_SOURCES := $(wildcard sched/*.c bridge/*.c bridge/graph/*.c)
GC_SOURCES := $(filter-out gc/libgc/% gc/ruby/%,$(wildcard gc/*.c gc/*/*.c))
BRIDGE_OBJECTS := $(call objects,$(BRIDGE_SOURCES))
GC_OBJECTS := $(call objects,$(GC_SOURCES))
LIBRARY_LIBS := $(if $(filter 1,$(URING)),-luring) $(if $(ANDROID),-ldl)

$(BRIDGE_OBJECTS) $(GC_OBJECTS): FOLDER_FLAGS += -fPIC -fvisibility=hidden

# For the tools and the tests, which also call what is not public.
LIBRAMPGC := $(BUILD)/lib/internal-rampgc.a
LIBBRIDGE := $(BUILD)/lib/internal-bridge.a

library_files = $(BUILD)/lib/lib$(1).a $(BUILD)/lib/lib$(1).$(SO)
$(LIBRAMPGC) $(call library_files,rampgc): $(BRIDGE_OBJECTS) $(GC_OBJECTS)
$(LIBBRIDGE) $(call library_files,rampgc-bridge): $(BRIDGE_OBJECTS)

# The suites' copy asserts for each object and reference too: see gc/os/check.h.
LIBCHECKED := $(BUILD)/lib/checked-rampgc.a
$(LIBCHECKED): $(BRIDGE_OBJECTS) $(GC_SOURCES:%.c=$(BUILD)/obj/checked/%.o)

$(BUILD)/obj/checked/%.o: %.c $(SETTINGS_FILE)
	@mkdir -p $(@D)
	$(call say,CC,$< with checks) $(COMPILE) -DRAMP_CHECKS=1 $< -o $@

$(BUILD)/lib/%.a:
	@mkdir -p $(@D) && rm -f $@
	$(call say,AR,$@) $(AR) rcs $@ $^

# One object in which our inner names are local, so that none can clash with an embedder's. The
# anchor of the USDT probes stays global: a program must have exactly one.
$(BUILD)/lib/lib%.a:
	@mkdir -p $(@D) && rm -f $@
	@$(CC) $(TARGET_FLAGS) -r -nostdlib $^ -o $(BUILD)/obj/$*.o
	@$(OBJCOPY) --wildcard -G 'ramp_*' -G _.stapsdt.base $(BUILD)/obj/$*.o
	$(call say,AR,$@) $(AR) rcs $@ $(BUILD)/obj/$*.o

# -z now: lazy binding would take the loader's lock inside a pause. -z nodelete: thread-key
# destructors and fork handlers stay registered after dlclose.
SHARED_FLAGS := -shared -Wl,-z,now,-z,nodelete,--as-needed

$(BUILD)/lib/lib%.$(SO): tools/make/exports.map
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) $(SHARED_FLAGS) -Wl,-soname,$(@F),--version-script=$< \
		$(filter %.o,$^) $(LIBRARY_LIBS) -o $@
	$(if $(ANDROID),,@ln -sf $(@F) $(basename $@))

LIBRARIES := $(call library_files,rampgc) $(call library_files,rampgc-bridge)
ALL += $(LIBRARIES)

.PHONY: libraries
libraries: $(LIBRARIES)
