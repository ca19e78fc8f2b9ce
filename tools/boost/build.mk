TOOL_SOURCES += $(wildcard tools/boost/*.c)
