# `make install PREFIX=… DESTDIR=…` and `make uninstall`. `make install-libraries` leaves out the
# programs and the manual.

LIBRARY_NAMES := rampgc rampgc-bridge rampgc-jni
PROGRAMS := rampgc rampgc-workload
HEADERS := $(wildcard $(addsuffix /include/rampgc/*.h,sched bridge gc))
DESCRIPTION_rampgc := Garbage collector that marks and sweeps on a boosted thread
DESCRIPTION_rampgc-bridge := The boosted thread of rampgc, for runtimes with their own collector
DESCRIPTION_rampgc-jni := Cross-heap rounds with a JVM; link it before rampgc or rampgc-bridge

# Found from the sources, so that `make uninstall` builds nothing.
COMMANDS := $(patsubst tools/rampgc/cli/cmd_%.c,%,$(wildcard tools/rampgc/cli/cmd_*.c)) workload
DOC_FILES := $(wildcard docs/*.* docs/*/*.*)
TOPICS := $(patsubst %-command,%,$(filter-out README $(COMMANDS), \
	$(basename $(notdir $(filter %.md,$(DOC_FILES))))))
MAN_PAGES := man1/rampgc.1 $(COMMANDS:%=man1/rampgc-%.1) $(TOPICS:%=man7/rampgc-%.7)
DOCUMENTS := README.md CHANGELOG.md LICENSE $(DOC_FILES)
EXAMPLE_FILES = $(shell cd tools && find examples -type f ! -name build.mk ! -name packages.txt)
CMAKE_FILES := $(notdir $(wildcard tools/make/cmake/package/*.cmake))
CMAKE_FOLDER = $(LIBDIR)/cmake/rampgc
BASH_COMPLETIONS = $(DATADIR)/bash-completion/completions
ZSH_COMPLETIONS ?= $(DATADIR)/zsh/site-functions

# staged(PATH): the path below DESTDIR, quoted. staged_in(FOLDER,NAMES): the same for each name.
staged = '$(subst ','\'',$(DESTDIR)$(1))'
staged_in = $(addprefix $(call staged,$(1))/,$(2))

# Relative to the prefix where it can be, for `pkg-config --define-prefix`. Flags split at spaces.
SPACE := $() $()
pc_escape = $(subst $(SPACE),\$(SPACE),$(1))
pc_path = $(call pc_escape,$(subst ^,,$(subst ^$(PREFIX)/,$${prefix}/,^$(1))))

.PHONY: install install-libraries install-private-libraries install-programs install-manual
.PHONY: install-cmake uninstall
install: install-libraries install-private-libraries $(if $(ANDROID),,install-programs install-manual)

install-libraries: install-cmake \
		$(addprefix install-lib/,$(filter-out $(if $(HAVE_JNI),,%-jni),$(LIBRARY_NAMES)))
	$(call say,COPY,headers) install -D -m 644 -t $(call staged,$(INCLUDEDIR)/rampgc) \
		$(filter-out $(if $(HAVE_JNI),,%/jni.h),$(HEADERS))

install-cmake:
	$(call say,COPY,CMake package) install -d $(call staged,$(CMAKE_FOLDER))
	@includes=$$(realpath -ms --relative-to="$(LIBDIR)" "$(INCLUDEDIR)" | sed 's/[&|\\]/\\&/g') && \
	for file in $(CMAKE_FILES); do \
		sed -e 's|@VERSION@|$(VERSION)|; s|@SO@|$(SO)|; s|@LIBS@|$(strip $(LIBRARY_LIBS))|' \
			-e 's|@LINK_OPTIONS@|$(PLATFORM_LDFLAGS)|; s|@ANDROID@|$(ANDROID)|' \
			-e "s|@INCLUDEDIR_FROM_LIBDIR@|$$includes|" \
			tools/make/cmake/package/$$file | \
			install -m 644 /dev/stdin $(call staged,$(CMAKE_FOLDER))/$$file || exit; \
	done

install-lib/%: $$(call library_files,$$*)
	$(call say,COPY,lib$*) install -D -m 644 -t $(call staged,$(LIBDIR)) $^
	$(if $(ANDROID),,@ln -sf lib$*.$(SO) $(call staged,$(LIBDIR)/lib$*.so))
	@printf '%s\n' 'prefix=$(call pc_escape,$(PREFIX))' 'libdir=$(call pc_path,$(LIBDIR))' \
		'includedir=$(call pc_path,$(INCLUDEDIR))' '' \
		'Name: $*' 'Description: $(DESCRIPTION_$*)' 'Version: $(VERSION)' \
		'Cflags: -I$${includedir}' 'Libs: $(strip -L$${libdir} -l$* $(PLATFORM_LDFLAGS))' \
		'Libs.private: $(strip -pthread $(LIBRARY_LIBS))' | \
		install -D -m 644 /dev/stdin $(call staged,$(LIBDIR)/pkgconfig/$*.pc)

# The private libraries are outside the loader's path, so they never replace the system's.
install-private-libraries: $(PRIVATE_LIBRARIES)
	$(call say,COPY,$(notdir $^)) install -D -m 644 -t $(call staged,$(LIBDIR)/rampgc) $^

install-programs: $(PROGRAMS:%=$(BUILD)/bin/%) install-private-libraries
	$(call say,COPY,$(PROGRAMS)) install -D -t $(call staged,$(BINDIR)) $(PROGRAMS:%=$(BUILD)/bin/%)
	@install -D -m 644 tools/make/package/completion.bash $(call staged,$(BASH_COMPLETIONS)/rampgc)
	@ln -sf rampgc $(call staged,$(BASH_COMPLETIONS)/rampgc-workload)
	@install -D -m 644 tools/make/package/completion.zsh $(call staged,$(ZSH_COMPLETIONS)/_rampgc)

install-manual: $(PROGRAMS:%=$(BUILD)/bin/%)
	$(call say,MAN,$(words $(MAN_PAGES)) pages) EMULATOR='$(EMULATOR)' tools/make/package/manual.sh \
		$(BUILD)/bin $(call staged,$(MANDIR)) $(VERSION) $(MAN_PAGES)
	$(call say,COPY,docs and examples) for file in $(DOCUMENTS) $(EXAMPLE_FILES:%=tools/%); do \
		install -D -m 644 $$file $(call staged,$(DOCDIR))/$${file#tools/} || exit; \
	done

# Removes our files, and those folders of our name that are then empty.
uninstall:
	$(call say,RM,rampgc) rm -f $(call staged_in,$(BINDIR),$(PROGRAMS)) \
		$(call staged_in,$(INCLUDEDIR)/rampgc,$(notdir $(HEADERS))) \
		$(call staged_in,$(LIBDIR),$(foreach name,$(LIBRARY_NAMES), \
			lib$(name).a lib$(name).so lib$(name).so.$(SOVERSION) pkgconfig/$(name).pc)) \
		$(call staged_in,$(LIBDIR)/rampgc,$(notdir $(PRIVATE_LIBRARIES))) \
		$(call staged_in,$(CMAKE_FOLDER),$(CMAKE_FILES)) \
		$(call staged_in,$(BASH_COMPLETIONS),$(PROGRAMS)) $(call staged,$(ZSH_COMPLETIONS)/_rampgc) \
		$(call staged_in,$(MANDIR),$(MAN_PAGES)) \
		$(call staged_in,$(DOCDIR),$(DOCUMENTS) $(EXAMPLE_FILES))
	@for folder in $(call staged,$(INCLUDEDIR)/rampgc) $(call staged,$(LIBDIR)/rampgc) \
			$(call staged,$(CMAKE_FOLDER)) $(call staged,$(DOCDIR)); do \
		[ ! -d "$$folder" ] || find "$$folder" -type d -empty -delete; \
	done

# `make dist` and `make deb` leave their files in build/dist/.
.PHONY: dist deb deb-file
dist:
	@tools/make/package/dist.sh rampgc-$(VERSION) build/dist

deb:
	@$(PACKAGES) build deb
	@$(MAKE) $(PARALLEL) deb-file

deb-file:
	$(if $(VARIANT),$(error the .deb is made from the plain build; leave VARIANT out))
	@rm -rf $(BUILD)/deb
	@$(MAKE) install DESTDIR='$(abspath $(BUILD))/deb' PREFIX=/usr \
		ZSH_COMPLETIONS=/usr/share/zsh/vendor-completions
	@tools/make/package/deb.sh $(BUILD)/deb $(VERSION) build/dist
