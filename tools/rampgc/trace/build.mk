# The timeline and the readers that feed it.

PROTO_C := $(BUILD)/gen/tools/rampgc/trace/perfetto.pb-c.c
PROTO_H := $(PROTO_C:.c=.h)

TOOL_SOURCES += $(PROTO_C)
TRACE_PACKAGES := libprotobuf-c libarchive zlib libzstd yajl libtracecmd libtraceevent
TOOL_PACKAGES += $(TRACE_PACKAGES)
GENERATED += $(PROTO_H)

# Their headers don't pass our warnings.
TRACE_DAT_FLAGS = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags libtracecmd))
$(call objects,tools/rampgc/trace/trace_dat.c): FOLDER_FLAGS += $(TRACE_DAT_FLAGS)
tidy/tools/rampgc/trace/trace_dat.c: TIDY_FLAGS += $(TRACE_DAT_FLAGS)

# Debian has no static libtracecmd, and its static yajl has another name.
STATIC_OMITS += tools/rampgc/trace/trace_dat.c yajl libtracecmd libtraceevent
STATIC_SOURCES += tools/rampgc/trace/static/trace_dat.c
STATIC_LIBS += -lyajl_s

$(PROTO_C) $(PROTO_H) &: tools/rampgc/trace/perfetto.proto
	@mkdir -p $(BUILD)/gen
	$(call say,PROTO,$<) protoc-c --c_out=$(BUILD)/gen $<

$(call objects,$(PROTO_C)): WARNINGS :=
