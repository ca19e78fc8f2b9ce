check-workloads: $(BUILD)/bench/workload-no-barrier $(BUILD)/bench/workload-malloc

# The same workloads at -O0, and at -O3 with link-time optimisation across the library. The -O0
# build doubles as the one without io_uring and NUMA.
ifeq ($(VARIANT)$(ANDROID),)
.PHONY: build-O0 build-lto
check-workloads: build-O0 build-lto $(addprefix $(BUILD)/bench/workload-,libgc mimalloc)

build-O0:
	@$(MAKE) VARIANT=O0 BUILD=$(BUILD)/O0 URING=0 NUMA=0 libraries $(BUILD)/O0/bin/rampgc-workload

build-lto:
	@$(MAKE) VARIANT=lto BUILD=$(BUILD)/lto $(BUILD)/lto/bin/rampgc-workload
endif
