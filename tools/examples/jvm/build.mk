# rampgc-jvm-example, where there is a JDK. Its one Java class is compiled into the program.

EXAMPLE_SOURCES := $(wildcard tools/examples/jvm/*.c)
WIDGET_BYTES := $(BUILD)/gen/tools/examples/jvm/Widget.inc
TOOLKIT_OBJECT := $(call objects,tools/examples/jvm/toolkit.c)

$(WIDGET_BYTES): tools/examples/jvm/Widget.java
	@mkdir -p $(@D)
	$(call say,JAVAC,$<) $(JAVAC) -d $(@D) $<
	@od -An -v -tu1 $(@D)/Widget.class | sed 's/[0-9]\+/&,/g' >$@

EXAMPLE_FLAGS := $(JNI_FLAGS) -iquote $(dir $(WIDGET_BYTES))
$(call objects,$(EXAMPLE_SOURCES)): FOLDER_FLAGS += $(EXAMPLE_FLAGS)
$(addprefix tidy/,$(EXAMPLE_SOURCES)): TIDY_FLAGS += $(EXAMPLE_FLAGS)
$(TOOLKIT_OBJECT) tidy/tools/examples/jvm/toolkit.c: $(WIDGET_BYTES)

# The libraries that embedders get, which link-time optimisation could not see into.
EXAMPLE_LIBRARIES := $(if $(filter lto,$(VARIANT)),$(JNI_OBJECTS) $(LIBRAMPGC), \
	$(BUILD)/lib/librampgc-jni.a $(BUILD)/lib/librampgc.a)

$(BUILD)/bin/rampgc-jvm-example: $(call objects,$(EXAMPLE_SOURCES)) $(EXAMPLE_LIBRARIES)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) $^ $(JVM_LIBS) $(LIBRARY_LIBS) -o $@

ALL += $(if $(HAVE_JDK),$(BUILD)/bin/rampgc-jvm-example)
