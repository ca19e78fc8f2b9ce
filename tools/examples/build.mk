# The examples, in build/examples/. They link the libraries that embedders get.

# Those are finished objects, which link-time optimisation could not see into.
EXAMPLE_GC := $(if $(filter lto,$(VARIANT)),$(LIBRAMPGC),$(BUILD)/lib/librampgc.a)
EXAMPLE_BRIDGE := $(if $(filter lto,$(VARIANT)),$(LIBBRIDGE),$(BUILD)/lib/librampgc-bridge.a)
EXAMPLE_PROGRAMS := $(addprefix $(BUILD)/examples/,first boosted_thread lisp runtime shrink)
EXAMPLE_PROGRAMS += $(if $(HAVE_SWAPCONTEXT),$(BUILD)/examples/fiber)

$(BUILD)/examples/first: $(call objects,tools/examples/first.c) $(EXAMPLE_GC)
$(BUILD)/examples/boosted_thread: $(call objects,tools/examples/boosted_thread.c) $(EXAMPLE_BRIDGE)
$(BUILD)/examples/fiber: $(call objects,tools/examples/fiber.c) $(EXAMPLE_GC)
$(BUILD)/examples/lisp: $(call objects,$(wildcard tools/examples/lisp/*.c)) $(EXAMPLE_GC)
$(BUILD)/examples/runtime: $(call objects,tools/examples/runtime.c) $(EXAMPLE_GC)
$(BUILD)/examples/shrink: $(call objects,tools/examples/shrink.c) $(EXAMPLE_GC)

$(EXAMPLE_PROGRAMS):
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) $^ $(LIBRARY_LIBS) -o $@

ALL += $(EXAMPLE_PROGRAMS)

# The one in jni/ is built with CMake, by tests/make/cmake_test.c.
tidy/tools/examples/jni/node.c: TIDY_FLAGS += $(JNI_FLAGS)

include tools/examples/jvm/build.mk
