#!/usr/bin/env bats
# CPython's frames, against what the interpreter says of itself. PYTHON names the one to try.

load ../../support/common

PYTHON=${PYTHON:-/usr/bin/python3}
SCRIPT=$ROOT/tests/workloads/known_frames.py

setup() {
	needs_recording
	needs "$PYTHON"
	cd "$BATS_TEST_TMPDIR" || return
}

ask() {
	xrep sql --format csv "$1" t.xtr 2>/dev/null | tail -n +2
}

folded() {
	xconv t.xtr --no-inline --to folded -o - 2>/dev/null
}

# share PATTERN: the percentage of samples whose folded stack matches.
share() {
	folded | PATTERN=$1 awk '{ all += $NF } $0 ~ ENVIRON["PATTERN"] { n += $NF } END { print 100 * n / all }'
}

# The callers of work() in the samples of burn(), spelled as the workload prints them, with a count.
callers_of_work() {
	xconv t.xtr -o t.db 2>/dev/null
	sqlite3 -separator ' ' t.db "
		WITH counts AS (SELECT stack_id, count(*) AS n FROM samples GROUP BY 1),
		spelled AS (SELECT n, (SELECT group_concat(frame, ';') FROM (
			SELECT symbol || '@' || replace(file, rtrim(file, replace(file, '/', '')), '') || ':' || line AS frame
			FROM stack_frames_view WHERE stack_id = counts.stack_id AND dso = '[python]' ORDER BY depth)) AS stack FROM counts)
		SELECT substr(stack, 1, instr(';' || stack, ';work@') - 2), sum(n) FROM spelled
		WHERE stack LIKE '%;work@%;burn@%' GROUP BY 1" | sort
}

@test "threads, forks, generators, coroutines, callbacks and code that is made again have their true stacks" {
	xrec -o t.xtr -- "$PYTHON" "$SCRIPT" main >told
	callers_of_work >found
	same "$(sed 's/ [0-9]*$//' found)" "$(sort -u told)"
	between 10 "$(awk '{ print $NF }' found | sort -n | head -1)" 100
	# Without BPF, a busy machine can keep xrec from some samples.
	local most=2
	[[ ${XREC_SAMPLER-} != perf ]] || most=15
	between 0 "$(share _PyEval_EvalFrameDefault)" $most
	between 0 "$(share truncated)" $((most / 2))
}

@test "native frames stand between Python's where they were called" {
	xrec -o t.xtr -- "$PYTHON" "$SCRIPT" main >/dev/null
	between 2 "$(share ';_start;.*;<module>;.*main;.*(PyList_Sort|sort|\[python3[.0-9t]*\]).*;clé;(.*;)?work;')" 20
}

@test "a sample's frames are those of its own instant" {
	xrec -o t.xtr -- "$PYTHON" -c '
import time, zlib
data = bytes(200000)
def by_crc(): zlib.crc32(data)
def by_adler(): zlib.adler32(data)
while time.process_time() < 0.5: by_crc(); by_adler()'
	between 10 "$(share ';by_crc;.*crc32')" 90
	between 10 "$(share ';by_adler;.*adler32')" 90
	same "$(share ';by_crc;.*adler32|;by_adler;.*crc32')" 0
}

@test "a call from C that is only starting does not show what an earlier one left on the stack" {
	xrec -F 4000 -o t.xtr -- "$PYTHON" -c '
import time
def key(item): return item
def choose(): return max(range(9), key=key)
while time.process_time() < 0.5:
    for _ in range(300): choose()'
	between 1 "$(share ';<module>;(.*;)?choose;(.*;)?key[; ]')" 90
	same "$(share ';key;(.*;)?(key|choose)[; ]|truncated.*;key[; ]')" 0
}

@test "a wait has them" {
	needs_bpf
	xrec --sampler bpf --off-cpu -o t.xtr -- "$PYTHON" "$SCRIPT" nap
	between 2e8 "$(ask "SELECT sum(duration) FROM waits JOIN stack_frames_view USING (stack_id) WHERE symbol = 'nap'")" 1e9
}

@test "a process that was running already has them" {
	"$PYTHON" "$SCRIPT" forever 3>&- &
	local pid=$!
	sleep 0.5
	run xrec -p $pid --duration 0.3 -o t.xtr
	kill $pid
	between 90 "$(share ';<module>;(.*;)?forever;(.*;)?burn')" 100
}

@test "a stack of too many frames is marked, and keeps its inner part" {
	xrec -o t.xtr -- "$PYTHON" "$SCRIPT" too_deep >/dev/null
	between 20 "$(share ';\[truncated\];.*recurse;.*work;(.*;)?burn')" 100
	same "$(share ';_start;.*burn')" 0
}

@test "an interpreter that a program loads is followed" {
	local library
	library=$("$PYTHON" -c 'import sysconfig as s; print(s.get_config_var("LIBDIR") + "/libpython" + s.get_config_var("LDVERSION") + ".so.1.0")')
	[[ -e $library ]] || skip "needs $library"
	workload embeds_python.c -ldl
	PYTHONHOME=$("$PYTHON" -c 'import sys; print(sys.prefix)') xrec -o t.xtr -- ./embeds_python "$library" '
def guest():
    for _ in range(10**7): pass
guest()'
	between 50 "$(share ';_start;.*;host;.*;<module>;(.*;)?guest')" 100
}

@test "only names and lines reach the file" {
	echo "def f():
    secret = 'hunter' + '2-in-a-local'
    for _ in range(10**7): 'hunter2-in-a-constant'.upper
f()" >app.py
	xrec -o t.xtr -- "$PYTHON" app.py
	between 50 "$(share ';f[; ]')" 100
	xconv t.xtr --to perf -o t.data
	xconv t.xtr -o t.json
	run -1 grep -a hunter t.data t.json
}

@test "--no-runtimes gives native frames alone" {
	xrec --no-runtimes -o t.xtr -- "$PYTHON" -c 'for _ in range(10**7): pass'
	same "$(ask "SELECT count(*) FROM dsos WHERE path = '[python]'")" 0
	between 50 "$(share _PyEval_EvalFrameDefault)" 100
}

@test "a version that we do not know gets native frames, and one line that says so" {
	echo 'char PyCode_Type[8], _PyRuntime[8];
		const long Py_Version = 0x036300f0;
		void PyEval_EvalFrameEx(void) { for (volatile int i = 0; i < 50000000; i++); }
		int main(void) { PyEval_EvalFrameEx(); }' | gcc -rdynamic -xc - -o future
	run -0 xrec -o t.xtr -- sh -c './future; ./future'
	same "$(grep -c 'future gets native frames only' <<<"$output")" 1
	between 50 "$(share ';main;PyEval_EvalFrameEx')" 100
}
