# Plain `make` only builds. `make demo` and `make test` first install any missing packages.

BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wvla -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 \
	-Wno-format-nonliteral -Wno-missing-field-initializers $(if $(WERROR),-Werror)
ALL_CPPFLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I. -I$(BUILD)/generated $(CPPFLAGS)
# The same objects go into the shared library, which exports only what xtr.h declares.
ALL_CFLAGS := -pthread -fPIC -fno-plt -fvisibility=hidden $(WARNINGS) $(CFLAGS)
# Each program keeps only the libraries that it uses.
LIBS := -Wl,--as-needed -lsqlite3 -ljson-c -lseccomp -ldl -lbpf -ldw -lelf -liberty \
	-lzstd -llzma -ldeflate -lz -lxxhash -lmd -lm
JOBS := $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

# A folder includes only those before it, and so does each of the subfolders after its colon.
LAYERING := base schemas kernel format:xtr,perf_data resolve:binaries,tasks,symbols,unwind,runtimes,archive \
	profile:model,derive,select,tables record:bpf,calls,modes convert:page,outputs analyze:show,reports lib
LAYERS := $(foreach layer,$(LAYERING),$(firstword $(subst :, ,$(layer))))
MAINS := $(wildcard record/xrec.c convert/xconv.c analyze/xrep.c)
SOURCES := $(filter-out $(MAINS) %.bpf.c,$(sort $(shell find $(wildcard $(LAYERS)) -name '*.c')))
PROGRAMS := $(addprefix $(BUILD)/bin/,$(basename $(notdir $(MAINS))))
ARCHIVE := $(BUILD)/internal.a
SCHEMA := schemas/profile.sql \
	$(filter-out schemas/profile.sql schemas/views.sql,$(sort $(wildcard schemas/*.sql))) \
	schemas/views.sql
TABLE_IDS := $(BUILD)/generated/schemas/table_ids.h

UNIT_SOURCES := $(sort $(shell find tests -name '*_test.c'))
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(BUILD)/%)
SUPPORT_SOURCES := $(wildcard tests/support/*.c)
COMMAND_TESTS := $(sort $(shell find tests -name '*.bats'))
# Such as `make test TESTS="tests/convert/json.bats build/tests/base/text_test"`.
TESTS ?= $(COMMAND_TESTS) $(UNIT_TESTS)

object = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
generate = awk -v to=$(1) -f schemas/generate.awk $(SCHEMA)

.PHONY: all demo test test-programs generate clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(PROGRAMS)

$(BUILD)/obj/%.o: %.c Makefile | $(TABLE_IDS)
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<
	@sed -n 's|^EMBED(.*"\(.*\)");$$|$@: \1\n\1:|p' $< >>$(@:.o=.d)

$(TABLE_IDS): schemas/generate.awk $(SCHEMA)
	@mkdir -p $(@D)
	$(call generate,header) >$@

$(BUILD)/generated/tables.c: schemas/generate.awk $(SCHEMA) | $(TABLE_IDS)
	$(call generate,source) >$@

$(ARCHIVE): $(call object,$(SOURCES) $(BUILD)/generated/tables.c)
	@rm -f $@
	@$(AR) rcsT $@ $^

$(BUILD)/bin/xrec: $(call object,record/xrec.c) $(ARCHIVE)
$(BUILD)/bin/xconv: $(call object,convert/xconv.c) $(ARCHIVE)
$(BUILD)/bin/xrep: $(call object,analyze/xrep.c) $(ARCHIVE)
$(PROGRAMS):
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/support.a: $(call object,$(SUPPORT_SOURCES))
	@rm -f $@
	@$(AR) rcsT $@ $^

$(BUILD)/tests/%: $(BUILD)/obj/tests/%.o $(BUILD)/support.a $(ARCHIVE)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) -lcmocka

demo:
	@scripts/install-packages build demo
	@$(MAKE) -s $(JOBS) all
	@PATH="$(abspath $(BUILD))/bin:$$PATH" examples/demo $(BUILD)/demo

test-programs: all $(filter $(BUILD)/%,$(TESTS))

test:
	@scripts/install-packages build demo test
	@$(MAKE) -s $(JOBS) test-programs
	@tests/run $(BUILD) $(TESTS)

# The two files that follow from the schema. A test checks that they are current.
generate:
	$(call generate,json-schema) >schemas/profile.schema.json
	$(call generate,markdown) >docs/schema.md

clean:
	rm -rf $(BUILD)

include $(sort $(wildcard make/*.mk))
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
