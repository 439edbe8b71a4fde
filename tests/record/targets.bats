#!/usr/bin/env bats
# Whom xrec records, and when.

load recording

@test "600 threads attach for an ordinary user with 1,024 descriptors, each with its name" {
	as_nobody
	needs_paranoid_2
	(($(ulimit -Hn) > 1300 * $(nproc --all))) || skip "needs a higher hard limit on descriptors"
	in_background "${NOBODY[@]}" ./puppet threads:600 say:ready await:go release
	reached ready
	attach prlimit --nofile=1024: "${NOBODY[@]}" ./xrec "${FAULTS[@]}" -p $!
	same "$(ask "SELECT count(*), count(DISTINCT comm) FROM samples_view
		WHERE symbol = 'touch_pages' AND comm GLOB 'worker-*'")" "1800|600"
}

@test "threads that start while xrec attaches are recorded, each just once" {
	in_background ./puppet threads:100 say:ready await:spawn spawn await:go release >threads
	reached ready
	touch spawn
	attach xrec "${FAULTS[@]}" -p $!
	same "$(ask "SELECT count(*), min(n), max(n) FROM (SELECT count(*) AS n FROM samples_view
		WHERE symbol = 'touch_pages' AND comm GLOB 'worker-*' GROUP BY tid)")" "$(cat threads)|3|3"
}

@test "they are also counted just once" {
	needs_tracefs
	in_background ./puppet threads:100 say:ready spawn await:go release >threads
	reached ready
	attach xrec --stat -e syscalls:sys_enter_exit -p $!
	# Each thread ends once, and so does their maker, unless it reached its limit before the count began.
	local made
	made=$(cat threads)
	between $((made + (made < 1000))) "$(ask "SELECT sum(value) FROM counters")" $((made + 1))
}

@test "-t records the named thread alone" {
	in_background ./puppet threads:3 say:ready await:go touch:50 release
	reached ready
	local tid
	tid=$(grep -l worker-1 /proc/$!/task/*/comm | cut -d/ -f5)
	attach xrec "${FAULTS[@]}" -t "$tid"
	same "$(ask "SELECT comm, count(*) FROM samples_view WHERE symbol = 'touch_pages' GROUP BY 1")" "worker-1|3"
}

@test "an attached recording that a signal ends returns 0, and leaves its process running" {
	in_background ./puppet say:ready await:go say:survived
	reached ready
	local signal pid=$!
	for signal in INT TERM HUP; do
		in_background xrec -o $signal.xtr -p $pid
		reached $signal.xtr
		kill -$signal $!
		ends_with 0 $!
		load_trace 0 $signal.xtr
	done
	touch go
	reached survived
}

@test "-a sees what was already running, and what starts" {
	needs_root
	in_background ./puppet rename:before say:ready await:go touch:20 say:over
	reached ready
	xrec -a "${FAULTS[@]}" --call-graph fp -- ./puppet rename:after say:go touch:30 await:over
	load_trace
	rm trace.xtr
	same "$(samples_in touch_pages "comm = 'before' AND pid = $!")" 20
	same "$(samples_in touch_pages "comm = 'after'")" 30
}

@test "-C samples the chosen CPU, and knows the maps that were made on another" {
	needs_root
	taskset -c 0 true && taskset -c 1 true || skip "needs CPUs 0 and 1"
	xrec -C 1 "${FAULTS[@]}" --call-graph fp -- taskset -c 0 ./puppet rename:mover touch:20 pin:1 touch:30
	load_trace
	rm trace.xtr
	same "$(samples_in touch_pages "comm = 'mover'")" 30
}

@test "offline CPUs are left out" {
	mkdir -p sys/devices/system/cpu
	taskset -c 0 true || skip "needs CPU 0"
	echo 0 >sys/devices/system/cpu/online
	SYSFS_PATH=$PWD/sys xrec "${FAULTS[@]}" -- taskset -c 0 ./puppet touch:20
	load_trace
	same "$(samples_in touch_pages)|$(ask "SELECT max(cpu) FROM samples")" "20|0"
}

@test "on a hybrid CPU each kind of core gets its own event" {
	taskset -c 0 true && taskset -c 1 true || skip "needs CPUs 0 and 1"
	local cpu kinds=(cpu_core cpu_atom) pmu
	mkdir -p sys/devices/system/cpu
	echo 0-1 >sys/devices/system/cpu/online
	for cpu in 0 1; do
		# Type 1 is the software PMU, and its config 2 is page faults.
		pmu=sys/bus/event_source/devices/${kinds[cpu]}
		mkdir -p "$pmu"
		echo 1 >"$pmu/type"
		echo $cpu >"$pmu/cpus"
	done
	SYSFS_PATH=$PWD/sys xrec -c 1 -e cpu_core/config=2/,cpu_atom/config=2/ -- ./puppet pin:0 touch:20 pin:1 touch:30
	load_trace
	same "$(samples_in touch_pages "event LIKE 'cpu_core%'")" 20
	same "$(samples_in touch_pages "event LIKE 'cpu_atom%'")" 30
	SYSFS_PATH=$PWD/sys run -125 xrec -C 0 -e cpu_atom/config=2/ -- true
	holds "$output" "on any of the chosen CPUs"
}

# make_cgroup: sets `root` and `group`.
make_cgroup() {
	needs_root
	group=xtr-test-$$
	root=$({ findmnt -lnt cgroup -O perf_event -o TARGET; findmnt -lnt cgroup2 -o TARGET; } | head -1)
	if [[ ! $root ]] || ! mkdir "$root/$group"; then
		skip "needs a cgroup file system to write to"
	fi
}

@test "-G records a cgroup, and --all-cgroups names it" {
	make_cgroup
	run xrec -G "$group" --all-cgroups "${FAULTS[@]}" -- \
		sh -c "./puppet touch:20; echo 0 >$root/$group/cgroup.procs; exec ./puppet touch:30"
	rmdir "$root/$group"
	same "$status" 0
	load_trace
	same "$(samples_in touch_pages)" 30
	holds "$(xrep dump | grep -w CGROUP)" "/$group"
	same "$(ask 'SELECT count(*) FROM processes')" 1
}

@test "-G stores nothing of what a process does while it is moved out, and names it on its return" {
	make_cgroup
	cp puppet stranger
	cp "$(command -v bash)" returner
	cat >back <<-SH
		./stranger touch:7
		echo 0 >$root/$group/cgroup.procs
		./puppet touch:30
		echo 0 >$root/cgroup.procs
		exec ./stranger touch:9
	SH
	run xrec -G "$group" "${FAULTS[@]}" -- sh -c "echo 0 >$root/$group/cgroup.procs; (./puppet touch:20)
		echo 0 >$root/cgroup.procs; ./stranger touch:5; exec ./returner back"
	rmdir "$root/$group"
	same "$status" 0
	same "$(xrep dump | grep -c stranger)" 0
	load_trace
	same "$(samples_in touch_pages)" 50
	same "$(ask 'SELECT name FROM processes WHERE end_time ORDER BY name' | xargs)" "puppet puppet returner"
	same "$(ask "SELECT exec FROM comms WHERE comm = 'returner' ORDER BY time LIMIT 1")" 1
}

@test "--duration ends a command, and only detaches from a process" {
	xrec --duration 0.05 -- ./puppet await:never
	load_trace
	in_background ./puppet await:go say:survived
	xrec --duration 0.05 -p $!
	load_trace
	touch go
	reached survived
}

@test "-D starts late" {
	xrec -D 60000 "${FAULTS[@]}" -- ./puppet touch:20
	load_trace
	same "$(records SAMPLE)" 0
	xrec -D 50 -- ./puppet burn:200
	load_trace
	between 0.045 "$(ask "SELECT ((SELECT min(time) FROM samples) - min(time)) / 1e9 FROM comms")" 60
	between 1 "$(samples_in burn)" 1000
}

@test "SIGUSR2 resumes and SIGUSR1 pauses" {
	in_background xrec -D -1 "${FAULTS[@]}" -- ./puppet touch:1 say:a await:A touch:20 say:b await:B \
		touch:300 say:c await:C touch:4000
	reached a
	tell USR2 $!
	touch A
	reached b
	tell USR1 $!
	touch B
	reached c
	tell USR2 $!
	touch C
	ends_with 0 $!
	load_trace
	same "$(samples_in touch_pages)" 4020
}

@test "ids may be spaced as other commands print them, but there must be one" {
	run -0 xrec --dry-run -p " $$, $BASHPID "
	holds "$output" "pid $BASHPID "
	run -125 xrec -p "" -- true
}

@test "-p says that running children are left out, and --children takes them" {
	workload steady_faults.c
	sh -c 'sh -c "./steady_faults 2000; true"; true' 3>&- &
	local pid=$! touches="SELECT count(*) FROM samples_view WHERE symbol = 'touch'"
	sleep 0.3
	run -0 xrec -e page-faults:u -c 1 -p $pid --duration 200ms -o without.xtr
	holds "$output" "--children"
	same "$(xrep sql --format csv "$touches" without.xtr | tail -1)" 0
	run -0 xrec -q -e page-faults:u -c 1 -p $pid --children --duration 500ms -o with.xtr
	same "$output" ""
	between 20 "$(xrep sql --format csv "$touches" with.xtr | tail -1)" 550
	wait $pid
}
