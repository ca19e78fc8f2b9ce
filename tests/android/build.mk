# The Android configuration, on a machine without the NDK.
.PHONY: test-android
test-android:
	@$(PACKAGES) build android
	@tests/android/link.sh $(BUILD)/android-links

CI_JOBS += test-android
