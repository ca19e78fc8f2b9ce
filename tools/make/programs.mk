# The rampgc command. All of it but main() goes into an archive that the tests link too.

TOOL_MAIN := tools/cli/main.c
TOOL_SOURCES += $(filter-out $(TOOL_MAIN),$(wildcard tools/cli/*.c))
TOOL_OBJECTS := $(call objects,$(TOOL_SOURCES))
TOOL_LIBS = $(shell $(PKG_CONFIG) $(PKG_CONFIG_FLAGS) --libs $(TOOL_PACKAGES)) $(LIBRARY_LIBS) -lm
LIBTOOLS := $(BUILD)/lib/tools.a

$(call objects,$(TOOL_MAIN)) $(TOOL_OBJECTS): | $(GENERATED)
$(LIBTOOLS): $(TOOL_OBJECTS)

$(BUILD)/bin/rampgc $(STATIC)/rampgc: $(call objects,$(TOOL_MAIN)) $(TOOL_OBJECTS) $(LIBRAMPGC)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) $^ $(TOOL_LIBS) -o $@

ALL += $(BUILD)/bin/rampgc
