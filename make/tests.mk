# The checks beyond `make test`. docs/testing.md says what each is for.

SANITIZE := -O1 -g -fno-omit-frame-pointer -fno-sanitize-recover=all
FUZZ_SECONDS ?= 3
FUZZERS ?= $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))

.PHONY: test-asan test-tsan test-faults fuzz fuzzers bench

test-programs: $(patsubst %.c,$(BUILD)/%,$(wildcard tests/tools/*.c))

test-asan:
	@$(MAKE) -s test BUILD=$(BUILD)/asan CFLAGS="$(SANITIZE) -fsanitize=address,undefined"

test-tsan:
	@$(MAKE) -s test BUILD=$(BUILD)/tsan CFLAGS="$(SANITIZE) -fsanitize=thread"

test-faults:
	@FAULT_STRIDE=1 TEST_SECONDS=3000 $(MAKE) -s test TESTS=tests/convert/xconv.bats

fuzz:
	@scripts/install-packages build test fuzz
	@$(MAKE) -s $(JOBS) test-programs TESTS=
	@$(MAKE) -s $(JOBS) fuzzers BUILD=$(BUILD)/fuzz CC=clang \
		CFLAGS="$(SANITIZE) -fsanitize=address,undefined,fuzzer-no-link"
	@tests/fuzz/run $(BUILD) $(FUZZ_SECONDS) $(FUZZERS)

fuzzers: $(FUZZERS:%=$(BUILD)/tests/fuzz/%_fuzz)

$(BUILD)/tests/fuzz/%: LDFLAGS += -fsanitize=fuzzer

# Such as `make bench PARTS="record read"`.
bench:
	@scripts/install-packages build bench
	@$(MAKE) -s $(JOBS) all
	@PATH="$(abspath $(BUILD))/bin:$$PATH" tests/bench/run $(BUILD)/bench $(PARTS)
