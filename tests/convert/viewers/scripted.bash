# shellcheck shell=bash
# Traces whose every sample is known: tests/workloads/scripted.c lists them.

HOSTILE=$'</script><b>"x\';\n=1+1'
export HOSTILE

# scripted_trace FILE [PARSE_MS [MORE_THREADS]]: a thread and a function have the hostile name.
scripted_trace() {
	if [[ ! -e scripted ]]; then
		workload scripted.c -Wl,--build-id=0xabcdef01
		objcopy --redefine-sym "odd=$HOSTILE" scripted
	fi
	./scripted "$HOSTILE" "${@:2}" >"$1"
}
