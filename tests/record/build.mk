# The program that the tests record, linked in each way that an embedder might link it.

SUBJECT := $(BUILD)/tests/record-subject
SUBJECT_OBJECT := $(call objects,tests/record/programs/subject.c)
SUBJECT_LIBRARY := $(BUILD)/lib/librampgc-bridge.so.$(SOVERSION)
SUBJECT_PROGRAMS := $(SUBJECT) $(SUBJECT)-shared $(SUBJECT).so $(SUBJECT)-loader

$(SUBJECT_OBJECT): FOLDER_FLAGS += -fPIC
$(SUBJECT): $(SUBJECT_OBJECT) $(BUILD)/lib/librampgc-bridge.a
$(SUBJECT)-shared $(SUBJECT).so: $(SUBJECT_OBJECT) $(SUBJECT_LIBRARY)
$(SUBJECT)-loader: $(call objects,tests/record/programs/loader.c)
$(SUBJECT).so: private LINK += -shared

$(SUBJECT_PROGRAMS):
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) $^ -Wl,--as-needed,-rpath,$(abspath $(BUILD))/lib $(LIBRARY_LIBS) -o $@

$(BUILD)/tests/record: | $(SUBJECT_PROGRAMS)

$(BUILD)/java/record/%.class: tests/record/programs/%.java
	@mkdir -p $(@D)
	$(call say,JAVAC,$<) $(JAVAC) -d $(@D) $<

ifneq ($(HAVE_JDK),)
$(BUILD)/tests/record: | $(BUILD)/java/record/Garbage.class $(BUILD)/java/record/Churn.class
endif
