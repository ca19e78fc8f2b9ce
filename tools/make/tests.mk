# Each tests/NAME/ that has *_test.c files is one Check program; `make check-NAME` runs it.

SUITES := $(sort $(notdir $(patsubst %/,%,$(dir $(wildcard tests/*/*_test.c)))))
SUPPORT_OBJECTS := $(call objects,$(wildcard tests/support/*.c) \
	$(if $(EMULATOR),tests/support/emulator/pages.c))
SUITE_TOOLS := $(LIBTOOLS)
SUITE_TOOL_LIBS = $(TOOL_LIBS)

# The models run none of the built code, so one build is enough for them.
ifneq ($(VARIANT),)
SUITES := $(filter-out models,$(SUITES))
endif

# These variants are about the libraries. Debian has no libbpf or libarchive for musl.
ifneq ($(filter clang musl,$(VARIANT)),)
SUITES := $(filter sched bridge graph gc xheap examples,$(SUITES))
endif
ifeq ($(VARIANT),musl)
ALL := $(LIBRARIES) $(BUILD)/bin/rampgc-workload $(filter $(BUILD)/examples/%,$(ALL))
GENERATED :=
SUITE_TOOLS :=
SUITE_TOOL_LIBS = $(JANSSON_LIBS) -lm
endif

# The NDK has no jansson, so there the workloads are built only for the suites.
ifneq ($(ANDROID),)
SUITES := $(filter sched bridge hints graph gc guest inspect xheap examples workloads libgc,$(SUITES))
ALL := $(filter $(BUILD)/lib/% $(BUILD)/examples/%,$(ALL))
GENERATED :=
SUITE_TOOLS :=
SUITE_TOOL_LIBS = $(JANSSON_LIBS) -lm
SUPPORT_OBJECTS += $(call objects,$(wildcard tests/support/bionic/*.c))
# The tests call glob and a few more of API 28.
$(BUILD)/obj/tests/%.o: FOLDER_FLAGS += -D__ANDROID_UNAVAILABLE_SYMBOLS_ARE_WEAK__ \
	-Wno-unguarded-availability -include tests/support/bionic/missing.h
$(addprefix check-,$(SUITES)): $(BUILD)/bin/rampgc-workload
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

$(addprefix $(BUILD)/tests/,$(SUITES)): $(BUILD)/tests/%: \
		$$(call objects,$$(wildcard tests/$$*/*.c)) $(SUPPORT_OBJECTS) $(SUITE_TOOLS) $(LIBCHECKED) \
		| $(GLIBC_NAMES)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) $(filter %.o,$^) $(filter %.a,$^) $(SUITE_LIBS) $(CHECK_LIBS) \
		$(SUITE_TOOL_LIBS) -o $@

.PHONY: check $(addprefix check-,$(SUITES))
check: $(addprefix check-,$(SUITES))
	@tail -qn1 $(SUITES:%=$(BUILD)/tests/%.log) | awk '{ p += $$2; f += $$4; s += $$6 } \
		END { print "total: " p " passed, " f " failed, " s " skipped" }'

check-%: private SHELL := bash
check-%: private .SHELLFLAGS := -o pipefail -c
$(addprefix check-,$(SUITES)): check-%: $(BUILD)/tests/% $(ALL)
	$(if $(EMULATOR),@tools/make/emulate.sh $(BUILD) $(TEST_BUILD) $(EMULATOR))
	@$(EMULATOR) $< | tee $<.log
