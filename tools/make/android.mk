# Building for Android, which is whenever the compiler does.

ANDROID := $(shell $(CC) $(CPPFLAGS) $(CFLAGS) -dM -E -x c /dev/null 2>/dev/null | grep -ow __ANDROID__)

ifneq ($(ANDROID),)
override URING := 0
override NUMA := 0
HAVE_SWAPCONTEXT :=
# Each NDK brings a new clang, with new warnings.
WERROR ?=
PLATFORM_LDFLAGS := -Wl,-z,max-page-size=16384
# For a partial link, which takes no others.
TARGET_FLAGS := $(filter --target=% --sysroot=% -B% -fuse-ld=% --ld-path=%, \
	$(subst -target ,--target=,$(subst --sysroot ,--sysroot=,$(CPPFLAGS) $(CFLAGS) $(LDFLAGS))))

compiler_finds = $(shell $(CC) $(CPPFLAGS) $(CFLAGS) -include $(1) -E -x c /dev/null >/dev/null 2>&1 && echo yes)
# The host's own binutils may not know the target's objects.
compilers_own = $(shell command -v "$$($(CC) -print-prog-name=llvm-$(1))" || $(CC) $(TARGET_FLAGS) -print-prog-name=$(1))
ifeq ($(origin AR),default)
AR := $(call compilers_own,ar)
endif
ifeq ($(origin OBJCOPY),file)
OBJCOPY := $(call compilers_own,objcopy)
endif
endif
