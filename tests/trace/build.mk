# `make bench-read` measures the trace readers. `make fuzz` runs each one's libFuzzer target for
# FUZZ_SECONDS, and `make fuzz-NAME` just one.

SAMPLE_OBJECTS := $(call objects,$(addprefix tests/trace/,machine.c sample.c sample_perfetto.c \
	sample_trace_dat.c))
READ_BENCH := $(BUILD)/bench/read-bench
FUZZ := $(BUILD)/fuzz
FUZZ_SECONDS ?= 600

$(READ_BENCH): $(call objects,tests/trace/bench/read_bench.c)
$(FUZZ)/write-seeds: $(call objects,tests/trace/fuzz/seeds.c)
$(call objects,tests/trace/bench/read_bench.c tests/trace/fuzz/seeds.c): | $(GENERATED)
$(READ_BENCH) $(FUZZ)/write-seeds: $(SAMPLE_OBJECTS) $(LIBTOOLS)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) $(filter %.o,$^) $(LIBTOOLS) $(TOOL_LIBS) -o $@

BENCHMARKS += bench-read
BENCH_PROGRAMS += $(READ_BENCH)
.PHONY: bench-read
bench-read: $(READ_BENCH)
	@$<

FUZZERS := text html perfetto json dat container
FUZZ_READER_text := read_ftrace_text
FUZZ_READER_html := read_systrace_html
FUZZ_READER_perfetto := read_perfetto
FUZZ_READER_json := read_chrome_json
FUZZ_READER_dat := read_trace_dat
FUZZ_READER_container := read_any_format
FUZZ_OBJECTS := $(patsubst %.c,$(FUZZ)/obj/%.o,$(wildcard tools/rampgc/trace/*.c) \
	tools/rampgc/common/id_map.c $(PROTO_C))
# With the real sizes, no input of 8 KiB would ever fill a buffer or have two batches to merge.
FUZZ_SIZES := '-DSTREAM_BUFFER_BYTES=((size_t)2048)' -DBATCH_EVENTS=32 \
	-DTRACE_DAT_PATIENCE_MS=500
FUZZ_CC = clang $(SOURCE_FLAGS) $(TRACE_DAT_FLAGS) $(FUZZ_SIZES) -O1 -g $(SANITIZE_asan)

$(FUZZ)/obj/%.o: %.c $(wildcard tools/rampgc/trace/*.h) $(PROTO_H)
	@mkdir -p $(@D)
	$(call say,CLANG,$<) $(FUZZ_CC) -fsanitize=fuzzer-no-link -c $< -o $@

$(addprefix $(FUZZ)/,$(FUZZERS)): $(FUZZ)/%: tests/trace/fuzz/fuzz.c $(FUZZ_OBJECTS)
	$(call say,LINK,$@) $(FUZZ_CC) -fsanitize=fuzzer -DFUZZ_READER=$(FUZZ_READER_$*) $^ \
		$(shell $(PKG_CONFIG) --libs $(TRACE_PACKAGES)) -o $@

$(FUZZ)/seeds: $(FUZZ)/write-seeds
	@rm -rf $@ && mkdir -p $(addprefix $@/,$(FUZZERS))
	@cd $@ && ../write-seeds && gzip -c text/0 >container/gzip && cp perfetto/4 container/ && \
		zip -q container/zip text/1 html/3 && zip -q -0 container/stored perfetto/5 && \
		iconv -t UTF-16 text/2 >container/utf16 && gzip -c json/7 >container/json

.PHONY: fuzz $(addprefix fuzz-,$(FUZZERS))
fuzz:
	@$(PACKAGES) build fuzz
	@$(MAKE) $(PARALLEL) --keep-going $(addprefix fuzz-,$(FUZZERS))

$(addprefix fuzz-,$(FUZZERS)): fuzz-%: $(FUZZ)/% $(FUZZ)/seeds
	$(call say,FUZZ,$* for $(FUZZ_SECONDS) s) tests/trace/fuzz/run.sh $< $(FUZZ)/seeds/$* $(FUZZ_SECONDS)
