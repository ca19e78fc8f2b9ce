# The recorder, and its Perfetto writer.

TOOL_SOURCES += $(wildcard tools/record/*.c tools/record/code/*.c)
TOOL_PACKAGES += libelf capstone

RECORD_BENCH_OBJECT := $(call objects,tools/record/bench/record_bench.c)

$(BUILD)/bench/record: $(RECORD_BENCH_OBJECT) $$(LIBTOOLS) $(LIBRAMPGC)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) $^ $(TOOL_LIBS) -o $@

.PHONY: bench-record
bench-record: $(BUILD)/bench/record
	@$(EMULATOR) $<

BENCHMARKS += bench-record
BENCH_PROGRAMS += $(BUILD)/bench/record
