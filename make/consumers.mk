# Checks against other programs that are too large or too slow for `make test`.

.PHONY: check-viewers check-fleet

check-viewers check-fleet: check-%: all
	PATH="$(abspath $(BUILD))/bin:$$PATH" bats --print-output-on-failure tests/consumers/$*.check
