# libgc.so.1: libgc's interface on a private copy of the collector. It lies in a folder of its own,
# where only `rampgc run` or LD_LIBRARY_PATH finds it.

LIBGC := $(BUILD)/lib/rampgc/libgc.so$(if $(ANDROID),,.1)
LIBGC_OBJECTS := $(call objects,$(wildcard gc/libgc/*.c))

$(LIBGC_OBJECTS): FOLDER_FLAGS += -fPIC -fvisibility=hidden -fno-semantic-interposition

# Functions bind here. Variables can't: a program may have its own copies.
$(LIBGC): gc/libgc/exports.map $(LIBGC_OBJECTS) $(GC_OBJECTS) $(BRIDGE_OBJECTS)
	@mkdir -p $(@D)
	$(call say,LINK,$@) $(LINK) $(SHARED_FLAGS) -Wl,-soname,$(@F),--version-script=$< \
		-Wl,-Bsymbolic-functions,-z,defs $(filter %.o,$^) $(LIBRARY_LIBS) -o $@

ALL += $(LIBGC)
PRIVATE_LIBRARIES += $(LIBGC)
