# The programs that run in the kernel. One object serves every 64-bit architecture of a byte order.

BPF_CC ?= clang
BPF_FLAGS := -target bpf -mcpu=v3 -std=gnu11 -ffreestanding -I. -idirafter /usr/include/$(shell gcc -dumpmachine) \
	$(filter-out -Wmissing-prototypes,$(WARNINGS)) -Wno-unused-parameter
SAMPLER_OBJECT := $(BUILD)/obj/record/bpf/sampler.bpf.o
ALL_CPPFLAGS += -DSAMPLER_OBJECT='"$(SAMPLER_OBJECT)"'

# The verifier needs -O2, and libbpf the types of -g.
$(SAMPLER_OBJECT): record/bpf/sampler.bpf.c make/bpf.mk
	@mkdir -p $(@D)
	$(BPF_CC) $(BPF_FLAGS) -O2 -g -fdebug-compilation-dir=. -MMD -MP -c -o $@ $<

$(call object,record/bpf/programs.c): $(SAMPLER_OBJECT)

%.bpf.c.tidy:
	clang-tidy --quiet --checks=-performance-no-int-to-ptr,-bugprone-reserved-identifier,-misc-unused-parameters \
		$*.bpf.c -- $(BPF_FLAGS)
