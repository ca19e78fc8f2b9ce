$(BUILD)/tests/boost: $(call objects,tests/sched/fake_kernel.c)
$(BUILD)/tests/boost: private SUITE_LIBS := -Wl,--wrap=syscall
