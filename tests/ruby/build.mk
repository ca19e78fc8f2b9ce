# Ruby's suites on the binding. Ruby is built under build/ruby, from RUBY_SRC or Debian's source.

OWN_RUBY := $(BUILD)/ruby
OWN_RUBY_LIBRARY := $(OWN_RUBY)/collectors/$(notdir $(RUBY_LIBRARY))
ON_OWN_RUBY = RUBY_SRC=$(OWN_RUBY)/source RUBY_BUILD=$(OWN_RUBY)/build

$(OWN_RUBY_LIBRARY): $(RUBY_LIBRARY)
	@install $< $@

.PHONY: own-ruby test-ruby test-ruby-gc
own-ruby:
	@$(PACKAGES) build ruby
	@tests/ruby/build-ruby.sh $(OWN_RUBY) $(RUBY_SRC)
	@$(MAKE) $(PARALLEL) $(ON_OWN_RUBY) $(OWN_RUBY_LIBRARY)

test-ruby: RUBY_SUITES := all
test-ruby-gc: RUBY_SUITES := gc
test-ruby test-ruby-gc:
	@$(PACKAGES) build test lint ruby
	+@tests/ruby/build-ruby.sh $(OWN_RUBY) $(RUBY_SRC) || exit $$(($$? != 77)); \
		$(MAKE) $(PARALLEL) --keep-going $(ON_OWN_RUBY) $(OWN_RUBY_LIBRARY) $(BUILD)/bin/rampgc \
			$(OWN_RUBY)/extensions/holder.so lint-files FILES='$(NEEDS_RUBY)' && \
		tests/ruby/run-suites.sh $(OWN_RUBY) $(RUBY_SUITES)

CI_JOBS += test-ruby-gc
