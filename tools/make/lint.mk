# `make lint` checks everything; `make lint FILES='a.c b.sh'` checks just those.

FILES ?= $(shell find sched bridge gc bpf tools tests -name '*.[ch]' -o -name '*.*sh' ! -name '*.zsh' 2>/dev/null) \
	$(wildcard .ci/run)
# Code for the kernel or for BPF sets TIDY_FLAGS on its own tidy/FILE target.
TIDY_FLAGS = $(SOURCE_FLAGS) -DTEST_BUILD_DIR='""' -DTEST_SOURCE_DIR='""' -DTEST_EMULATED=0 \
	-DTEST_PLAIN_BUILD=1

.PHONY: lint lint-files lint-driver format
lint:
	@$(PACKAGES) build test lint
	@$(MAKE) $(PARALLEL) --output-sync=target --keep-going lint-files

# What needs Ruby's headers is tidied where those are at hand, as in `make test-ruby`.
lint-files: $(addprefix tidy/,$(filter-out $(if $(RUBY_SRC),,$(NEEDS_RUBY)),$(filter %.c,$(FILES))))
	@tools/make/layers.sh .
	$(if $(filter %.c %.h,$(FILES)),@clang-format --dry-run --Werror $(filter %.c %.h,$(FILES)))
	$(if $(filter-out %.c %.h,$(FILES)),@shellcheck -x $(filter-out %.c %.h,$(FILES)))

tidy/%: $(GENERATED)
	$(call say,TIDY,$*) tools/make/tidy.sh $* $(TIDY_FLAGS)

# Apart from `make lint`, because it needs the lab's kernels, which take minutes to build.
lint-driver:
	@$(PACKAGES) build lint lab $(call variant_for,$(LAB_ARCHES))
	@for arch in $(LAB_ARCHES); do \
		tools/make/tidy-driver.sh $$arch tests/lab/kernel/labclock.c || exit; \
	done

format:
	@clang-format -i $(filter %.c %.h,$(FILES))
