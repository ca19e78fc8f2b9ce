ifneq ($(HAVE_JDK),)
$(BUILD)/tests/ab: | $(BUILD)/java/record/Garbage.class
endif
