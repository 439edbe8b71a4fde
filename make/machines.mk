# Other architectures, kernels and distributions. docs/testing.md says what each is for.

# tests/machines/modes.check describes each.
MACHINES ?= 16-cpus arm64 linux-5.10 linux-6.1 linux-6.12
RELEASE ?= trixie

.PHONY: aarch64 test-aarch64 test-machines test-distro test-runtimes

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

test-machines:
	@scripts/install-packages build machines
	@$(MAKE) -s $(JOBS) all
	@$(if $(filter arm64,$(MACHINES)),$(MAKE) -s aarch64)
	@TEST_SECONDS=1200 tests/run $(BUILD) $(MACHINES:%=tests/machines/modes.check@%) \
		$(if $(filter linux-6.12,$(MACHINES)),tests/machines/cpu_clocks.check) \
		$(if $(filter arm64,$(MACHINES)),tests/machines/arm64.check)

test-distro:
	@scripts/install-packages distro
	@tests/machines/distro $(RELEASE) $(foreach name,CI WERROR ALLOWED_SKIPS,$(name)="$($(name))") \
		make demo test $(if $(filter command line,$(origin TESTS)),TESTS="$(TESTS)")

test-runtimes:
	@scripts/install-packages build test
	@$(MAKE) -s $(JOBS) all
	@tests/machines/runtimes $(BUILD)
