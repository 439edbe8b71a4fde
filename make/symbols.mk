# The program through which the tests ask the symbolizer about a file.
test-programs: $(BUILD)/tests/resolve/symbols/name_addresses
