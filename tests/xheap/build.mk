$(BUILD)/tests/xheap: $(call objects,tools/workloads/standin.c)
