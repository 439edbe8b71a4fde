# `make lint` checks all code, tests too. `make format` mends the layout.

ALL_FOLDERS = $(wildcard $(LAYERS) examples packaging tests)
C_FILES = $(shell find $(ALL_FOLDERS) -name '*.[ch]')
SHELL_FILES = $(shell grep -rlE '^\#!.*(sh|bats)$$|^\# shellcheck shell=' .ci scripts $(ALL_FOLDERS))
# Workloads are built by their tests, some for other architectures.
TIDY_FILES = $(filter-out tests/workloads/%,$(filter %.c,$(C_FILES)))

.PHONY: format lint lint-format lint-tidy lint-shell lint-layers

format:
	@clang-format -i $(C_FILES)

lint:
	@scripts/install-packages build test lint
	@$(MAKE) -s $(JOBS) lint-format lint-shell lint-layers lint-page lint-tidy

lint-format:
	clang-format --dry-run --Werror $(C_FILES)

lint-shell:
	shellcheck -x $(SHELL_FILES)

lint-layers:
	scripts/check-layers $(LAYERING)

lint-tidy: $(TIDY_FILES:%=%.tidy)

%.tidy: $(TABLE_IDS)
	clang-tidy --quiet $* -- $(ALL_CPPFLAGS) -Ilib $(WARNINGS) -fno-caret-diagnostics
