# librubygc.rampgc.so: Ruby's interface for collectors, on a private copy of ours.
# `make ruby RUBY_SRC=DIR` builds it against that Ruby's source.

RUBY_LIBRARY := $(BUILD)/lib/ruby/librubygc.rampgc.so
RUBY_SOURCES := $(wildcard gc/ruby/*.c)
RUBY_OBJECTS := $(call objects,$(RUBY_SOURCES))
NEEDS_RUBY := $(RUBY_SOURCES) $(wildcard tests/ruby/extensions/*.c tools/bench/ruby/extensions/*.c)
# Links to the source and to its ruby/config.h. They change only with RUBY_SRC.
RUBY_HEADERS := $(BUILD)/gen/ruby
RUBY_FLAGS := $(addprefix -isystem $(RUBY_HEADERS)/,config source/include source)

.PHONY: ruby
ruby: $(RUBY_LIBRARY)

$(RUBY_HEADERS)/chosen: FORCE
	@gc/ruby/headers.sh '$(RUBY_SRC)' '$(RUBY_BUILD)' $(@D)

$(RUBY_OBJECTS): FOLDER_FLAGS += -fPIC -fvisibility=hidden -fno-semantic-interposition $(RUBY_FLAGS)
$(RUBY_OBJECTS) $(addprefix tidy/,$(NEEDS_RUBY)): $(RUBY_HEADERS)/chosen
$(addprefix tidy/,$(NEEDS_RUBY)): TIDY_FLAGS += $(RUBY_FLAGS)

# An extension for the tests or the benchmark.
$(BUILD)/ruby/extensions/%.so: $$(wildcard tests/ruby/extensions/$$*.c tools/bench/ruby/extensions/$$*.c) $(RUBY_HEADERS)/chosen
	@mkdir -p $(@D)
	$(call say,CC,$<) $(CC) $(SOURCE_FLAGS) $(WARNINGS) $(CODE_FLAGS) $(RUBY_FLAGS) -fPIC -shared $< -o $@

# Not -z now: a Ruby that lacks a function has to get as far as our check, which names it.
$(RUBY_LIBRARY): gc/ruby/exports.map $(RUBY_OBJECTS) $(GC_OBJECTS) $(BRIDGE_OBJECTS)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) $(SHARED_FLAGS) -Wl,-z,lazy,-Bsymbolic-functions \
		-Wl,--version-script=$< $(filter %.o,$^) $(LIBRARY_LIBS) -ldl -o $@
