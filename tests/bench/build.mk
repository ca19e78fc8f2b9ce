check-bench: $(BUILD)/bench/rampgc-bench \
	$(if $(VARIANT),,$(PEER_PROGRAMS) $(if $(HAVE_JDK),$(BUILD)/java/bench/Workload.class))
$(BUILD)/tests/bench: $(call objects,$(filter-out %/main.c,$(BENCH_SOURCES)))

# The test runs a copy of the program, which the mirror of an emulated build cannot start for it.
BENCH_TEST_FLAGS := -DBENCH_PROGRAM='"$(abspath $(BUILD))/bench/rampgc-bench"' \
	-DEMULATOR='"$(EMULATOR)"'
$(BUILD)/obj/tests/bench/%.o: FOLDER_FLAGS += $(BENCH_TEST_FLAGS)
tidy/tests/bench/%: TIDY_FLAGS += $(BENCH_TEST_FLAGS)
