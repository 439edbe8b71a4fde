#!/usr/bin/env bats
# Libraries that are mapped from inside another file.

load ../../support/common

# pack ARCHIVE [FLAG...]: puts lib/apples.so and lib/pears.so at 65536 and 262144, in the format that
# the extension names.
pack() {
	needs python3
	workload archive_loader.c
	mkdir -p lib
	for name in apples pears; do
		gcc -O2 -g -shared -fPIC -nostdlib -DNAME=$name -Wl,-e,entry -o lib/$name.so \
			"$ROOT/tests/workloads/archive_loader.c" "${@:2}"
	done
	python3 - "$1" <<-'EOF'
		import io, struct, sys, tarfile, zipfile
		members = [(name, open(name, "rb").read(), at)
		           for name, at in (("lib/apples.so", 65536), ("lib/pears.so", 262144))]
		with open(sys.argv[1], "wb") as out:
		    if out.name.endswith(".zip"):
		        with zipfile.ZipFile(out, "w") as archive:
		            for name, data, at in members:
		                archive.writestr(f"{at}", bytes(at - out.tell() - 1000))
		                info = zipfile.ZipInfo(name)
		                padding = at - out.tell() - 30 - len(name) - 4
		                info.extra = struct.pack("<HH", 0xd935, padding) + bytes(padding)
		                archive.writestr(info, data)
		    elif out.name.endswith(".tar"):
		        with tarfile.open(fileobj=out, mode="w") as archive:
		            for name, data, at in members:
		                for path, content in (f"{at}", bytes(at - out.tell() - 1024)), (name, data):
		                    info = tarfile.TarInfo(path)
		                    info.size = len(content)
		                    archive.addfile(info, io.BytesIO(content))
		    else:
		        for name, data, at in members:
		            out.write(bytes(at - out.tell()) + data)
	EOF
}

# is_named TRACE APPLES_PATH PEARS_PATH
is_named() {
	same "$(xconv "$1" --to folded -o - | grep -oE ';main;entry;.*' | sort | xargs)" \
		";main;entry;apples 30 ;main;entry;pears 50"
	xconv "$1" -o named.db
	local line
	line=$(grep -n 'the fault$' "$ROOT/tests/workloads/archive_loader.c" | cut -d : -f 1)
	same "$(sqlite3 named.db "SELECT DISTINCT symbol, line, path FROM samples_view
		JOIN dsos ON dsos.name = dso WHERE symbol IN ('apples', 'pears') ORDER BY 1" | xargs)" \
		"apples|$line|$(pwd -P)/$2 pears|$line|$(pwd -P)/$3"
	rm named.db
}

record() {
	needs_recording
	xrec -g -e page-faults:u -c 1 -- ./archive_loader "$1" 65536 30 262144 50
}

@test "libraries in a zip file have names, lines and callers, when the file is gone too" {
	pack app.zip -Wl,--build-id
	record app.zip
	holds "$(xrep annotate pears trace.xtr)" "the fault"
	rm -r app.zip lib
	is_named trace.xtr 'app.zip!/lib/apples.so' 'app.zip!/lib/pears.so'
}

@test "libraries in a tar file need no build id" {
	pack app.tar -Wl,--build-id=none
	record app.tar
	rm app.tar
	is_named trace.xtr 'app.tar!/lib/apples.so' 'app.tar!/lib/pears.so'
}

@test "libraries in a file of unknown format are named for their offsets" {
	pack app.pak
	record app.pak
	is_named trace.xtr 'app.pak!/0x10000' 'app.pak!/0x40000'
}

@test "an archive that is overwritten while it is recorded gives each run its own names" {
	needs_recording
	pack next.zip -Dapples=plums
	pack app.zip
	xrec -g -e page-faults:u -c 1 -- sh -c './archive_loader app.zip 65536 30; sleep 1
		cp next.zip app.zip; ./archive_loader app.zip 65536 50'
	same "$(xconv trace.xtr --to folded -o - | grep -oE ';main;entry;.*' | sort | xargs)" \
		";main;entry;apples 30 ;main;entry;plums 50"
}

@test "a perf.data is named from the archive, but not from another in its place" {
	needs_perf
	pack app.zip
	perf record -q -N -e page-faults:u -c 1 -m 1024 --call-graph dwarf,4096 \
		./archive_loader app.zip 65536 30 262144 50
	is_named perf.data 'app.zip!/lib/apples.so' 'app.zip!/lib/pears.so'
	xconv perf.data -o kept.xtr
	mv app.zip old.zip
	cp old.zip app.zip
	is_named kept.xtr 'app.zip!/lib/apples.so' 'app.zip!/lib/pears.so'
	holds "$(xconv perf.data --to folded -o -)" "[app.zip] 80"
}
