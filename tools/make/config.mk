# Compiler settings, and the one rule that compiles a source file.

# A variant builds into a folder of its own.
VARIANTS := asan tsan O0 lto clang musl arm64 x86_64
VARIANT ?=
ifneq ($(filter-out $(VARIANTS),$(VARIANT)),)
$(error VARIANT=$(VARIANT) is not one of: $(VARIANTS))
endif

URING ?= 1
NUMA ?= 1
BUILD ?= build$(if $(VARIANT),/$(VARIANT))
PKG_CONFIG ?= pkg-config
OBJCOPY ?= objcopy
CCACHE ?= $(shell command -v ccache)
CCACHE := $(CCACHE)
CFLAGS ?= -O2 -g

ifeq ($(VARIANT),clang)
override CC := clang
override AR := llvm-ar
override OBJCOPY := llvm-objcopy
endif
JANSSON_LIBS = $(shell $(PKG_CONFIG) --libs jansson)
CHECK_LIBS = $(shell $(PKG_CONFIG) --libs check)
HAVE_SWAPCONTEXT := yes

include tools/make/cross.mk
include tools/make/musl.mk
include tools/make/android.mk

SANITIZE_asan := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
SANITIZE_tsan := -fsanitize=thread
SANITIZE := $(SANITIZE_$(VARIANT))
OPTIMIZE_O0 := -O0
OPTIMIZE_lto := -O3 -flto=auto
CODE_FLAGS = $(CFLAGS) $(OPTIMIZE_$(VARIANT)) $(SANITIZE) -pthread -ffile-prefix-map=$(CURDIR)=.

WERROR ?= -Werror
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes \
	-Wformat=2 -Wundef -Wvla -Wwrite-strings $(WERROR)

# -iquote, because gc/ and bpf/ would shadow libgc's <gc/gc.h> and libbpf's <bpf/bpf.h>.
SOURCE_FLAGS = -std=gnu11 -D_GNU_SOURCE -DRAMP_URING=$(URING) -DRAMP_NUMA=$(NUMA) \
	-iquote . -iquote $(BUILD)/gen -Isched/include -Ibridge/include -Igc/include $(LIBC_FLAGS) \
	$(CPPFLAGS)
COMPILE = $(CCACHE) $(CC) $(SOURCE_FLAGS) $(WARNINGS) $(CODE_FLAGS) $(FOLDER_FLAGS) -MMD -MP -c
LINK = $(CC) $(CODE_FLAGS) $(PLATFORM_LDFLAGS) $(LDFLAGS)

# V=1 shows whole commands.
say = $(if $(V),,@printf '  %-6s %s\n' '$(1)' '$(2)';)
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

# Rewritten only when a setting changes, so that `make URING=0` after `make` compiles again.
SETTINGS_FILE := $(BUILD)/obj/settings
SETTINGS := $(subst ','\'',$(CC) $(SOURCE_FLAGS) $(CODE_FLAGS) $(LDFLAGS))
$(SETTINGS_FILE): FORCE | $(SYSROOT) $(BORROWED)
	@mkdir -p $(@D)
	@echo '$(SETTINGS)' | cmp -s - $@ || echo '$(SETTINGS)' >$@

.PHONY: FORCE
FORCE:

# A folder adds flags for its own objects through a pattern-specific FOLDER_FLAGS.
$(BUILD)/obj/%.o: %.c $(SETTINGS_FILE)
	@mkdir -p $(@D)
	$(call say,CC,$<) $(COMPILE) $< -o $@

# Filled in by the folders.
ALL :=
BENCHMARKS :=
CI_JOBS :=
GENERATED :=
PRIVATE_LIBRARIES :=
TOOL_SOURCES :=
TOOL_PACKAGES := jansson
