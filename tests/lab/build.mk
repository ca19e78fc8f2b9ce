# `make lab` shows the three arms on each emulated machine; `make lab-test` asserts on them and more.

LAB_ARCHES := $(or $(ARCH),arm64 x86_64)
LAB_MACHINES := plain big-little numa
# The longest first, so that it does not run alone at the end.
LAB_SCENARIOS := writes $(LAB_MACHINES) cross-heap awaited awaited-big-little policies frames ab \
	boost memory placement
LAB_HELPERS := $(patsubst tests/lab/guest/%.c,$(STATIC)/%,$(wildcard tests/lab/guest/*.c))

$(LAB_HELPERS): $(STATIC)/%: $(BUILD)/obj/tests/lab/guest/%.o $(LIBRAMPGC)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) $(filter %.o,$^) $(LIBRAMPGC) $(LIBRARY_LIBS) -o $@

# It never calls GC_dlopen, which the linker would warn of.
$(STATIC)/awaited: private LINK += -Wl,--wrap=dlopen,--defsym=__wrap_dlopen=0
$(STATIC)/awaited: $(LIBGC_OBJECTS)

$(STATIC)/workload-no-barrier: $(call peer_objects,no-barrier,tools/workloads/runtime.c) $(LIBRAMPGC)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) $^ $(JANSSON_LIBS) $(LIBRARY_LIBS) -o $@

$(STATIC)/gc-suite: $(call objects,$(wildcard tests/gc/*.c tests/support/*.c)) $(STATIC_LIBTOOLS) \
		$(LIBRAMPGC)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) $^ $(TOOL_LIBS) $(shell $(PKG_CONFIG) --libs check) -o $@

$(BUILD)/lab/checks: $(call objects,$(wildcard tests/lab/checks/*.c tests/support/*.c)) $(LIBTOOLS) \
		$(LIBRAMPGC)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) $^ $(TOOL_LIBS) $(shell $(PKG_CONFIG) --libs check) -o $@

# lab_prepare(ARCH): the packages, the kernel and the guest's programs.
define lab_prepare
	$(if $(filter arm64 x86_64,$(1)),,$(error no lab for ARCH=$(1); use arm64 or x86_64))
	@$(PACKAGES) build static lab $(call variant_for,$(1))
	@tests/lab/kernel/build.sh $(1) >/dev/null
	+@$(MAKE) $(PARALLEL) VARIANT=$(call variant_for,$(1)) lab-programs

endef

.PHONY: lab lab-test lab-programs
lab-programs: static $(LAB_HELPERS) $(STATIC)/workload-no-barrier $(STATIC)/gc-suite

lab: LAB_ARCH := $(or $(ARCH),$(HOST_CPU))
lab:
	$(call lab_prepare,$(LAB_ARCH))
	@for scenario in $(or $(SCENARIO),$(LAB_MACHINES)); do \
		tests/lab/run.sh $(LAB_ARCH) $$scenario || exit; \
	done

# A guest keeps one host core busy, and gives the same figures whatever else runs.
lab-test:
	$(foreach arch,$(LAB_ARCHES),$(call lab_prepare,$(arch)))
	@$(MAKE) $(PARALLEL) --output-sync=target $(BUILD)/lab/checks \
		$(foreach arch,$(LAB_ARCHES),$(addprefix lab-run/$(arch)/,$(LAB_SCENARIOS)))
	@LAB_ARCHES='$(LAB_ARCHES)' $(BUILD)/lab/checks

lab-run/%:
	@tests/lab/run.sh $(*D) $(*F)

# clang-tidy would need a configured kernel tree. The driver is still checked for its format.
tidy/tests/lab/kernel/labclock.c: ;
