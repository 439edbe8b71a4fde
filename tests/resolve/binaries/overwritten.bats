#!/usr/bin/env bats
# A binary that is replaced just after it ran keeps its own names, or has none and says so.

load ../../support/common

teardown() {
	[[ -z ${SHARED:-} ]] || rm -rf "$SHARED"
}

# build ID: the programs `old` and `new`, which differ only in names, and the same as libraries.
build() {
	local name
	for name in old new; do
		workload brief_work.c -Wl,--build-id="$1" -Dwork=${name}_work -o $name
		workload brief_work.c -Wl,--build-id="$1" -Dwork=${name}_work -shared -fPIC -o $name.so
	done
}

# Each process that worked, in order, with the functions that it worked in.
workers() {
	HOME=$PWD xrep sql --format csv "SELECT group_concat(symbol, ' ') AS names FROM (
		SELECT symbol FROM samples_view WHERE symbol GLOB '*_work'
		GROUP BY pid, symbol ORDER BY min(time))" "$@" | tail -n 1
}

be_nobody() {
	needs_root
	needs setpriv
	(($(cat /proc/sys/kernel/perf_event_paranoid) <= 2)) || skip "needs perf_event_paranoid at 2"
	SHARED=$(mktemp -d /tmp/xtr-test-XXXXXX)
	chmod 777 "$SHARED"
	cp "$(command -v xrec)" "$SHARED"
	cd "$SHARED" || return
	XREC=(setpriv --reuid 65534 --regid 65534 --clear-groups ./xrec)
}

# replaced FILE REPLACE: runs ./app with the old FILE, the new one and the old one again.
replaced() {
	local kind=${1#app}
	"${XREC[@]:-xrec}" -o t.xtr -- sh -ec "for build in old new old; do
		$2 \$build$kind $1; ./app 30; done" 2>/dev/null
	same "$(workers t.xtr)" "old_work new_work old_work"
	# This makes the reader look at the files again.
	same "$(workers --debug-dir "$BATS_TEST_TMPDIR" t.xtr)" "old_work new_work old_work"
}

replaced_in_every_way() {
	local id how
	for id in none sha1; do
		build $id
		for how in cp 'cp --preserve=timestamps' 'cp --remove-destination'; do
			rm -f app app.so
			replaced app "$how"
			rm app
			cp old.so app.so
			gcc -o app "$PWD/app.so"
			rm app.so
			replaced app.so "$how"
		done
	done
}

@test "a program or library that is replaced keeps its names, with or without a build id" {
	needs_recording
	replaced_in_every_way
}

@test "a program that was built long ago keeps them too" {
	needs_recording
	build none
	cp old app
	touch -d 'last year' app
	xrec -o t.xtr -- sh -ec './app 30; cp new app; ./app 30'
	same "$(workers t.xtr)" "old_work new_work"
}

@test "a writer that will not wait may change a program that was just built" {
	needs_recording
	build sha1
	xrec -o t.xtr -- sh -ec './old 50; truncate -s 0 old'
	same "$(workers t.xtr)" old_work
}

@test "an ordinary user's replaced program or library keeps its names" {
	be_nobody
	replaced_in_every_way
}

@test "so does another's file that all may write to" {
	be_nobody
	build none
	install -m 777 old app
	touch -d 'last year' app
	"${XREC[@]}" -o t.xtr -- sh -ec './app 40; cp new app; ./app 40' 2>/dev/null
	same "$(workers t.xtr)" "old_work new_work"
}

@test "a file that could not be kept gives no wrong name, and is reported" {
	needs_recording
	build none
	cp old app
	TMPDIR=/nowhere run -0 xrec -o t.xtr -- sh -ec 'sleep 0.3; ./app 30; cp new app; ./app 30'
	# Its names may just have been read in time.
	if [[ $(workers t.xtr) != "old_work new_work" ]]; then
		same "$(workers t.xtr)" new_work
		holds "$output" "cannot read all debug information of $PWD/app"
	fi
}

@test "in a perf.data, a binary's successor does not name its samples" {
	needs_perf
	local id
	for id in none sha1; do
		build $id
		cp old app
		HOME=$PWD perf record -q -k mono -e cpu-clock -o t.data -- sh -ec './app 40; cp new app'
		[[ $(workers t.data) != *new_work* ]]
		holds "$(HOME=$PWD xrep info t.data)" overwritten
	done
}
