# The census reader's part of `make fuzz`; FUZZ_CC and FUZZ_SECONDS are in tests/trace/build.mk.

CENSUS_FUZZ := $(BUILD)/fuzz/census
CENSUS_FUZZ_SOURCES := tests/census/fuzz/fuzz.c $(wildcard tools/rampgc/census/*.c) tools/rampgc/cli/cli.c \
	$(addprefix tools/rampgc/common/,id_map.c memory.c stats.c table.c text.c)

$(CENSUS_FUZZ): $(CENSUS_FUZZ_SOURCES) $(wildcard tools/rampgc/census/*.h)
	@mkdir -p $(@D)
	$(call say,CLANG,$@) $(FUZZ_CC) -fsanitize=fuzzer $(CENSUS_FUZZ_SOURCES) \
		$(shell $(PKG_CONFIG) --libs jansson) -lm -o $@

$(CENSUS_FUZZ).seeds: tests/census/sample.jsonl
	@rm -rf $@ && mkdir -p $@ && split -l 1 $< $@/ && (cat $<; printf 'major<=2k') >$@/gate

.PHONY: fuzz-census
fuzz: fuzz-census
fuzz-census: $(CENSUS_FUZZ) $(CENSUS_FUZZ).seeds
	$(call say,FUZZ,census for $(FUZZ_SECONDS) s) tests/trace/fuzz/run.sh $^ $(FUZZ_SECONDS)
