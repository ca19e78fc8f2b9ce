# The rampgc command. All of it but main() goes into an archive that the tests link too.

include tools/rampgc/trace/build.mk

TOOL_MAIN := tools/rampgc/cli/main.c
TOOL_SOURCES += $(filter-out $(TOOL_MAIN),$(wildcard tools/rampgc/*/*.c tools/rampgc/record/code/*.c))
TOOL_PACKAGES += libelf capstone
TOOL_OBJECTS := $(call objects,$(TOOL_SOURCES))
TOOL_LIBS = $(shell $(PKG_CONFIG) $(PKG_CONFIG_FLAGS) --libs $(TOOL_PACKAGES)) $(LIBRARY_LIBS) -lm
LIBTOOLS := $(BUILD)/lib/tools.a

$(call objects,$(TOOL_MAIN)) $(TOOL_OBJECTS): | $(GENERATED)
$(LIBTOOLS): $(TOOL_OBJECTS)

# STATIC_OMITS lists the sources and packages that STATIC_SOURCES and STATIC_LIBS stand in for.
STATIC_OBJECTS := $(call objects,$(filter-out $(STATIC_OMITS),$(TOOL_SOURCES)) $(STATIC_SOURCES))
STATIC_LIBTOOLS := $(BUILD)/lib/tools-static.a
$(STATIC_LIBTOOLS): $(STATIC_OBJECTS)
$(STATIC)/%: private TOOL_PACKAGES := $(filter-out $(STATIC_OMITS),$(TOOL_PACKAGES))
$(STATIC)/%: private LIBRARY_LIBS += $(STATIC_LIBS)

$(BUILD)/bin/rampgc: $(call objects,$(TOOL_MAIN)) $(TOOL_OBJECTS) $(LIBRAMPGC)
$(STATIC)/rampgc: $(call objects,$(TOOL_MAIN)) $(STATIC_OBJECTS) $(LIBRAMPGC)
$(BUILD)/bin/rampgc $(STATIC)/rampgc:
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) $^ $(TOOL_LIBS) -o $@

ALL += $(BUILD)/bin/rampgc
