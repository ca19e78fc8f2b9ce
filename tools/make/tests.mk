# Each tests/NAME/ that has *_test.c files is a suite: one Check program, which `make check-NAME`
# runs. `make check` runs those of SUITES and the test files of FILES, or else all.

suites_of = $(foreach file,$(1),$(word 2,$(subst /, ,$(file))))
ALL_SUITES := $(sort $(call suites_of,$(wildcard tests/*/*_test.c)))
SUPPORT_OBJECTS := $(call objects,$(wildcard tests/support/*.c) \
	$(if $(EMULATOR),tests/support/emulator/pages.c))
SUITE_TOOLS := $(LIBTOOLS)
SUITE_TOOL_LIBS = $(TOOL_LIBS)

# The models run none of the built code, so one build is enough for them.
ifneq ($(VARIANT),)
ALL_SUITES := $(filter-out models,$(ALL_SUITES))
endif

# These variants are about the libraries. Debian has no libbpf or libarchive for musl.
ifneq ($(filter clang musl,$(VARIANT)),)
ALL_SUITES := $(filter sched bridge graph gc xheap examples,$(ALL_SUITES))
endif
ifeq ($(VARIANT),musl)
ALL := $(LIBRARIES) $(BUILD)/bin/rampgc-workload $(filter $(BUILD)/examples/%,$(ALL))
GENERATED :=
SUITE_TOOLS :=
SUITE_TOOL_LIBS = $(JANSSON_LIBS) -lm
endif

# The NDK has no jansson, so there the workloads are built only for the suites.
ifneq ($(ANDROID),)
ALL_SUITES := $(filter sched bridge hints graph gc guest inspect xheap examples workloads libgc,$(ALL_SUITES))
ALL := $(filter $(BUILD)/lib/% $(BUILD)/examples/%,$(ALL))
GENERATED :=
SUITE_TOOLS :=
SUITE_TOOL_LIBS = $(JANSSON_LIBS) -lm
SUPPORT_OBJECTS += $(call objects,$(wildcard tests/support/bionic/*.c))
# The tests call glob and a few more of API 28.
$(BUILD)/obj/tests/%.o: FOLDER_FLAGS += -D__ANDROID_UNAVAILABLE_SYMBOLS_ARE_WEAK__ \
	-Wno-unguarded-availability -include tests/support/bionic/missing.h
$(addprefix check-,$(ALL_SUITES)): $(BUILD)/bin/rampgc-workload
# They too are told of an API level that has userfaultfd.
$(BUILD)/bin/rampgc-workload $(BUILD)/bench/workload-no-barrier: \
	$(call objects,tests/support/bionic/missing.c)
endif

# Under an emulator the tests see a mirror of the build whose programs start through it.
TEST_BUILD := $(BUILD)$(if $(EMULATOR),/emulated)
TEST_FLAGS := -DTEST_BUILD_DIR='"$(abspath $(TEST_BUILD))"' -DTEST_SOURCE_DIR='"$(CURDIR)"' \
	-DTEST_EMULATED=$(if $(EMULATOR),1,0) -DTEST_PLAIN_BUILD=$(if $(VARIANT)$(ANDROID),0,1)

$(BUILD)/obj/tests/%.o: WARNINGS := -Wall -Wextra $(WERROR)
$(BUILD)/obj/tests/%.o: FOLDER_FLAGS += $(TEST_FLAGS)
$(call objects,$(wildcard tests/*/*.c)): | $(GENERATED)

$(addprefix $(BUILD)/tests/,$(ALL_SUITES)): $(BUILD)/tests/%: \
		$$(call objects,$$(wildcard tests/$$*/*.c)) $(SUPPORT_OBJECTS) $(SUITE_TOOLS) $(LIBCHECKED) \
		| $(GLIBC_NAMES)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) $(filter %.o,$^) $(filter %.a,$^) $(SUITE_LIBS) $(CHECK_LIBS) \
		$(SUITE_TOOL_LIBS) -o $@

# `make test-quick`: what takes little time and needs no browser or JVM. The longest suite is first,
# so that it does not run alone at the end.
QUICK_SUITES := gc trace doctor bpf boost xheap bridge census hints examples graph cli inspect sched
QUICK_FILES := $(filter-out %/page_test.c,$(wildcard tests/report/*_test.c)) \
	$(patsubst %,tests/%_test.c, \
	$(addprefix guest/,fibers limit queries threads tracker values) \
	$(addprefix libgc/,allocation cycles finalizers freeing kinds roots threads) \
	$(addprefix record/,collections failures files output writer))

test_files_of = $(foreach suite,$(1),$(wildcard tests/$(suite)/*_test.c tests/$(suite)/*/*_test.c))
CHOSEN_FILES := $(if $(filter command line,$(origin FILES)),$(patsubst $(CURDIR)/%,%,$(abspath $(FILES))))
CHOSEN_SUITES := $(or $(strip $(SUITES) $(filter-out $(SUITES),$(sort $(call suites_of,$(CHOSEN_FILES))))), \
	$(ALL_SUITES))
# Empty where the whole suite runs.
chosen_files_of = $(if $(filter $(1),$(SUITES)),,$(filter tests/$(1)/%,$(CHOSEN_FILES)))

no_suite = $(error there is no suite '$(1)'$(if $(VARIANT), for VARIANT=$(VARIANT)); the suites are: $(ALL_SUITES))
no_file = $(error '$(1)' is not a file of tests; FILES takes paths such as tests/gc/minor_test.c)
# For a recipe, so that only the targets that run tests judge these variables.
REFUSE_BAD_CHOICE = $(foreach file,$(filter-out $(call test_files_of,*),$(CHOSEN_FILES)),$(call no_file,$(file))) \
	$(foreach suite,$(filter-out $(ALL_SUITES),$(CHOSEN_SUITES)),$(call no_suite,$(suite)))

.PHONY: check good-choice $(addprefix check-,$(ALL_SUITES))
good-choice:
	@:$(REFUSE_BAD_CHOICE)

check: good-choice $(addprefix check-,$(CHOSEN_SUITES))
	@tail -qn1 $(CHOSEN_SUITES:%=$(BUILD)/tests/%.log) | awk '{ p += $$2; f += $$4; s += $$6 } \
		END { print "total: " p " passed, " f " failed, " s " skipped" }'

check-%: private SHELL := bash
check-%: private .SHELLFLAGS := -o pipefail -c
$(addprefix check-,$(ALL_SUITES)): check-%: $(BUILD)/tests/% $(ALL)
	$(if $(EMULATOR),@tools/make/emulate.sh $(BUILD) $(TEST_BUILD) $(EMULATOR))
	@$(EMULATOR) $< $(basename $(notdir $(call chosen_files_of,$*))) | tee $<.log

check-%:
	$(call no_suite,$*)
