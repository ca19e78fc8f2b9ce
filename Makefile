# Everything is built into build/. Each folder's build.mk says what that folder adds.
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDEXPANSION:
MAKEFLAGS += --no-builtin-rules --no-print-directory

include tools/make/config.mk
include tools/make/folders.mk
include tools/make/libraries.mk
include tools/make/static.mk
include $(wildcard bpf/build.mk bridge/*/build.mk gc/*/build.mk tools/*/build.mk tests/*/build.mk)
include tools/make/tests.mk
include tools/make/lint.mk
include tools/make/install.mk
include tools/make/jobs.mk

.PHONY: all clean
all: $(ALL)

clean:
	rm -rf build

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
