# Other architectures, kernels and distributions. docs/testing.md says what each is for.

.PHONY: aarch64 test-aarch64

# $(call for_aarch64,GOAL...) makes those in $(BUILD)/aarch64, and leaves the sysroot's path in $root.
for_aarch64 = root=$$(tests/machines/arm64-root) && lib=$$root/usr/lib/aarch64-linux-gnu && \
	$(MAKE) -s $(JOBS) $(1) BUILD=$(BUILD)/aarch64 WERROR=1 CC=aarch64-linux-gnu-gcc \
	CPPFLAGS="--sysroot=$$root -isystem $$root/usr/include/aarch64-linux-gnu -isystem $$root/usr/include" \
	LDFLAGS="--sysroot=$$root -L$$lib -Wl,-rpath-link,$$lib"
AARCH64_UNIT_TESTS := $(UNIT_SOURCES:%.c=$(BUILD)/aarch64/%)

aarch64:
	@scripts/install-packages build cross
	+@$(call for_aarch64,all)

test-aarch64:
	@scripts/install-packages build test cross
	+@$(call for_aarch64,all $(AARCH64_UNIT_TESTS)) && \
		QEMU_LD_PREFIX=$$root TEST_EMULATOR=qemu-aarch64 tests/run $(BUILD)/aarch64 $(AARCH64_UNIT_TESTS)
