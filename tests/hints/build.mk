# This suite has the loader of libandroid.so on any system, and gives it libandroid.c.
$(BUILD)/obj/tests/hints/loader.o: sched/android.c
	@mkdir -p $(@D)
	$(call say,CC,$< for a stand-in) $(COMPILE) -DRAMP_LOADS_LIBANDROID $< -o $@

$(BUILD)/tests/hints: $(BUILD)/obj/tests/hints/loader.o \
	$(call objects,tests/sched/fake_kernel.c tests/gc/fixture.c)
$(BUILD)/tests/hints: private SUITE_LIBS := -Wl,--wrap=syscall,--wrap=dlopen,--wrap=dlsym
