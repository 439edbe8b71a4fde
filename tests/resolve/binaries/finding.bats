#!/usr/bin/env bats
# Binaries and debug files are found while recording, and later in other places.

load ../../support/common

# folded [OPTION...]: of t.xtr.
folded() {
	HOME=$PWD xconv t.xtr --to folded -o - "$@"
}

named() {
	holds "$(folded "$@")" ";main;descend;work "
}

unnamed() {
	holds "$(folded "$@")" ";[app];[app];[app] "
}

# record_stripped [FLAG...]: leaves only t.xtr, app.full, app.dbg, and the build id in ID.
record_stripped() {
	needs_recording
	workload brief_work.c -Wl,--build-id "$@"
	mv brief_work app.full
	objcopy --only-keep-debug app.full app.dbg
	strip -o app app.full
	ID=$(readelf -n app | sed -n 's/.*Build ID: //p')
	xrec -o t.xtr -- ./app 30 2>/dev/null
	rm app
}

teardown() {
	[[ -z ${SERVER:-} ]] || kill "$SERVER"
}

@test "a stripped program is named later from --debug-dir, --symfs or perf's cache" {
	record_stripped
	unnamed
	mkdir -p "by content/a" "root$PWD" ".debug/.build-id/${ID:0:2}/${ID:2}"
	cp app.dbg "by content/a/any name"
	named --debug-dir "by content"
	cp app.full "root$PWD/app"
	named --symfs root
	cp app.full ".debug/.build-id/${ID:0:2}/${ID:2}/elf"
	mkdir empty
	named --debug-dir empty
}

@test "a debug file serves without its binary in lld's layout too, but not one of another build" {
	needs ld.lld
	record_stripped -fuse-ld=lld
	mkdir right wrong
	mv app.dbg right
	named --debug-dir right
	workload brief_work.c -fuse-ld=lld -Wl,--build-id -DDEPTH=1
	cp brief_work app
	mv brief_work wrong/app
	unnamed --debug-dir wrong
}

@test "a debug link without a build id is checked by its checksum" {
	needs_recording
	workload brief_work.c -Wl,--build-id=none
	objcopy --only-keep-debug brief_work app.dbg
	objcopy --strip-all --add-gnu-debuglink=app.dbg brief_work app
	echo >>app.dbg
	xrec -o t.xtr -- ./app 30 2>/dev/null
	unnamed --debug-dir .
	truncate -s -1 app.dbg
	named --debug-dir .
}

@test "more compressed binaries are read than a reader may have descriptors" {
	needs_recording
	local i
	mkdir full
	gcc -O2 -g -c "$ROOT/tests/workloads/brief_work.c"
	for i in {10..59}; do
		gcc -gz -Wl,--build-id=0x"$i$i$i$i$i$i$i$i" -o "full/app$i" brief_work.o
		strip -o "app$i" "full/app$i"
	done
	# shellcheck disable=SC2016
	xrec -o t.xtr -- sh -c 'for app in app??; do ./$app 5; done' 2>/dev/null
	rm app??
	same "$(ulimit -n 40 && folded --debug-dir full | grep -c '^app..;.*;main;descend;work ')" 50
}

@test "a debuginfod server is asked only with --debuginfod" {
	PATH=$PATH:/sbin ldconfig -p | grep -q libdebuginfod.so.1 || skip "needs libdebuginfod"
	record_stripped
	mkdir -p "served/buildid/$ID"
	mv app.dbg "served/buildid/$ID/debuginfo"
	mkfifo started
	python3 -u -m http.server -b 127.0.0.1 -d served 0 >started 2>requests 3>&- &
	SERVER=$!
	local port
	read -r _ _ _ _ _ port _ <started
	export DEBUGINFOD_URLS=http://127.0.0.1:$port DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy=127.0.0.1
	unnamed
	[[ ! -s requests ]]
	# A cache that cannot be made is a failure, unlike a file that no server has.
	DEBUGINFOD_CACHE_PATH=$PWD/t.xtr/cache run folded --debuginfod
	holds "$output" "debuginfod: Not a directory"
	named --debuginfod
}

@test "wrong places to look are refused" {
	touch file
	run -2 xconv file -o x.db --symfs file
	holds "$output" "file is not a folder"
	run -2 env -u DEBUGINFOD_URLS xconv file -o x.db --debuginfod
	holds "$output" DEBUGINFOD_URLS
}

@test "a program that deletes itself at once is held, with or without a build id" {
	needs_recording
	local id
	for id in sha1 none; do
		workload brief_work.c -DVANISH -Wl,--build-id=$id
		xrec -o t.xtr -- ./brief_work 300 2>/dev/null
		named
	done
}

@test "a container's binary and debug file are held, though they go with it" {
	needs_recording
	local isolate=(unshare --map-root-user --mount --pid --fork)
	mkdir private
	"${isolate[@]}" mount -t tmpfs tmpfs private || skip "needs user namespaces"
	workload brief_work.c -Wl,--build-id
	objcopy --only-keep-debug brief_work app.dbg
	objcopy --strip-all --add-gnu-debuglink=app.dbg brief_work app
	xrec -o t.xtr -- "${isolate[@]}" sh -ec \
		'mount -t tmpfs tmpfs private; mv app app.dbg private; private/app 300' 2>/dev/null
	named
}

@test "a container's perf map is read under the pid that its process sees" {
	needs_recording
	[[ $(uname -m) == x86_64 ]] || skip "needs x86-64"
	local isolate=(unshare --map-root-user --mount --pid --fork)
	"${isolate[@]}" mount -t tmpfs tmpfs /tmp || skip "needs user namespaces"
	workload generated_calls.c
	run -0 xrec -o t.xtr -- "${isolate[@]}" sh -ec 'mount -t tmpfs tmpfs /tmp; exec ./generated_calls 200'
	holds "$output" /tmp/perf-1.map
	holds "$(folded)" ";main;outer;inner "
}
