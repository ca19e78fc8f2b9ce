# three-arms.sh, and the program that it drives. Both stand beside rampgc, in either kind of build.

ARMS_SOURCES := $(wildcard tools/arms/*.c) tools/workloads/number.c

$(BUILD)/bin/rampgc-arms: $(call objects,$(ARMS_SOURCES)) $$(LIBTOOLS) $(LIBRAMPGC)
$(STATIC)/rampgc-arms: $(call objects,$(ARMS_SOURCES)) $$(STATIC_LIBTOOLS) $(LIBRAMPGC)
$(BUILD)/bin/rampgc-arms $(STATIC)/rampgc-arms:
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) $^ $(TOOL_LIBS) -o $@

$(BUILD)/bin/three-arms.sh $(STATIC)/three-arms.sh: tools/arms/three-arms.sh
	@install -D $< $@

ALL += $(BUILD)/bin/rampgc-arms $(BUILD)/bin/three-arms.sh
static: $(STATIC)/rampgc-arms $(STATIC)/three-arms.sh
