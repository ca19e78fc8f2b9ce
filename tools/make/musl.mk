# VARIANT=musl, and CC=musl-gcc: building for musl on a glibc system.

ifeq ($(VARIANT),musl)
override CC := musl-gcc
override URING := 0
override NUMA := 0
override JDK :=
endif

ifeq ($(notdir $(CC)),musl-gcc)
HAVE_SWAPCONTEXT :=
# musl-gcc sees musl's headers alone. These others belong to no libc, and come from the system.
MULTIARCH := $(shell gcc -print-multiarch)
BORROWED := $(BUILD)/borrowed
LIBC_FLAGS := -idirafter $(BORROWED)

$(BORROWED):
	@mkdir -p $@
	@ln -s $(addprefix /usr/include/,linux asm-generic $(MULTIARCH)/asm check.h check_stdint.h \
		jansson.h jansson_config.h) $@

# For the tests and the workloads: archives that were built for glibc, and the names that they miss.
GLIBC_NAMES := $(BUILD)/obj/tests/support/musl/glibc_names.o
JANSSON_LIBS = /usr/lib/$(MULTIARCH)/libjansson.a $(GLIBC_NAMES)
CHECK_LIBS = $(addprefix /usr/lib/$(MULTIARCH)/,libcheck_pic.a libsubunit.a)
$(BUILD)/bin/rampgc-workload: | $(GLIBC_NAMES)
endif
