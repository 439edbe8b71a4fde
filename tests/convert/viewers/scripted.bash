# shellcheck shell=bash
# Traces whose every sample is known: tests/workloads/scripted.c lists them.

export HOSTILE=$'</script><b>"x\';\n=1+1'

# scripted_trace FILE [PARSE_MS [MORE_THREADS]]: a thread and a function have the hostile name.
scripted_trace() {
	if [[ ! -e scripted ]]; then
		workload scripted.c -Wl,--build-id=0xabcdef01
		objcopy --redefine-sym "odd=$HOSTILE" scripted
	fi
	./scripted "$HOSTILE" "${@:2}" >"$1"
}

# The stacks of the first event and their samples, as `jq -Sc` prints them.
scripted_stacks() {
	jq -nSc --arg odd "main;$HOSTILE" \
		'{"main;serve;parse;checksum": 600, "main;serve;walk;walk;walk;store": 400, ($odd): 250}'
}
