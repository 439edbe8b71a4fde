#!/usr/bin/env bats
# Overloads, and static functions of one name.

load ../support/common
load reports

# Each function touches as many new pages as its caller says, so its count of faults is known.
setup_file() {
	can_record || return 0
	cd "$BATS_FILE_TMPDIR" || return
	local body='{ char *p = (char *)mmap(0, n * 65536, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		madvise(p, n * 65536, MADV_NOHUGEPAGE); while (n--) p[n * 65536] = 1; }'
	echo "#include <sys/mman.h>
		static void helper(int n) $body
		void from_a(void) { helper(30); }" >a.c
	sed 's/from_a/from_b/; s/30/20/' a.c >b.c
	echo "#include <sys/mman.h>
		extern \"C\" void from_a(), from_b();
		namespace geo { void area(int n) $body void area(long n) $body }
		int main() { from_a(); from_b(); geo::area(15); geo::area(10L); }" >main.cc
	gcc -O0 -g -o app a.c b.c main.cc
	xrec -e page-faults:u -c 1 -g -o trace.xtr -- ./app
	xconv trace.xtr -o trace.db
	xconv trace.xtr -o trace.data
}

setup() {
	needs_recording
	cd "$BATS_FILE_TMPDIR" || return
}

@test "reports tell namesakes apart, by every route" {
	for input in trace.xtr trace.db trace.data; do
		same "$(pick symbol,self_samples top $input | grep -oE '(helper|geo::area)[^,]*' | xargs)" \
			"helper@a.c 30 helper@b.c 20 geo::area(int) 15 geo::area(long) 10"
	done
	same "$(pick label,self_samples sql "SELECT * FROM functions_view WHERE symbol = 'helper' ORDER BY label")" \
		"helper@a.c 30, helper@b.c 20"
	holds "$(pick symbol,total_samples tree)" "from_b 20, helper@b.c 20"
	holds "$(pick symbol,samples callees main)" "geo::area(int) 15, geo::area(long) 10"
}

@test "callers and annotate take all of a name, or one by its label" {
	same "$(pick symbol,samples callers helper)" "from_a 30, from_b 20"
	same "$(pick symbol,samples callers helper@b.c)" "from_b 20"
	same "$(pick symbol,samples callers 'area(long)')" "main 10"
	same "$(xrep annotate 'geo::area(int)' --format json | jq '[.instructions[].samples] | add')" 15
}

# regions_of COMPILER: the faults of the two functions that have most.
regions_of() {
	cd "$BATS_TEST_TMPDIR" || return
	"$1" -O1 -g -fopenmp -o regions "$ROOT/tests/workloads/parallel_regions.cc"
	xrec -e page-faults:u -c 1 -o regions.xtr -- ./regions
	pick symbol,self_samples top regions.xtr | cut -d , -f 1,2
}

@test "each OpenMP region of g++ has its own name" {
	same "$(regions_of g++)" "step(int) [clone ._omp_fn.1] 600, step(int) [clone ._omp_fn.0] 200"
}

@test "each OpenMP region of clang has its own name" {
	needs clang++
	clang++ -fopenmp -x c++ - -o "$BATS_TEST_TMPDIR/empty" <<<'int main() {}' || skip "needs libomp-dev"
	[[ $(regions_of clang++) == *omp_outlined*" 600, "*omp_outlined*" 200" ]]
}

@test "branches tells them apart at either end" {
	cp trace.db "$BATS_TEST_TMPDIR/branches.db"
	cd "$BATS_TEST_TMPDIR"
	sqlite3 branches.db "INSERT INTO branches (sample_id, position, from_ip, to_ip, from_stack_id, to_stack_id, in_transaction, aborted)
		SELECT id, 0, ip, ip, stack_id, stack_id, 0, 0 FROM samples_view WHERE symbol = 'helper'"
	same "$(pick from_symbol,to_symbol,branches branches branches.db)" "helper@a.c helper@a.c 30, helper@b.c helper@b.c 20"
}

@test "viewers tell them apart" {
	holds "$(xconv trace.xtr --to folded -o -)" ";from_b;helper@b.c 20"
	for format in svg firefox trace-event pprof; do
		xconv trace.xtr --to $format -o - | gzip -dcf >out
		grep -qaF 'geo::area(long)' out
		grep -qaF 'helper@b.c' out
	done
}

@test "diff matches by name, since a label depends on what else was sampled" {
	holds "$(pick symbol diff trace.xtr trace.db)," "helper,"
}

@test "an inlined copy counts for the static function of its own file" {
	cp ./?.c main.cc "$BATS_TEST_TMPDIR"
	cd "$BATS_TEST_TMPDIR"
	sed -i 's/static void/static inline __attribute__((always_inline)) void/
		s/helper(\([0-9]*\));/void (*volatile own)(int) = helper; own(\1); helper(5);/' a.c b.c
	gcc -O1 -g -o app a.c b.c main.cc
	xrec -e page-faults:u -c 1 -o trace.xtr -- ./app
	xconv trace.xtr -o trace.data
	xconv trace.xtr -o trace.db
	for input in trace.xtr trace.data trace.db; do
		holds "$(pick symbol,self_samples top $input)" "helper@a.c 35, helper@b.c 25"
	done
}

@test "a database of schema 1 tells them apart by address" {
	cat "$ROOT/testdata/v1/wordfreq.db" >old.db
	sqlite3 old.db "UPDATE symbols SET name = 'same', address = id WHERE name IN ('__strcmp_avx2', 'random_r')"
	same "$(pick symbol top old.db --event cpu-clock | grep -oE 'same@0x[0-9a-f]+' | sort -u | wc -l)" 2
	sqlite3 old.db "UPDATE frames SET file = NULL WHERE symbol_id = (SELECT min(id) FROM symbols WHERE name = 'same');
		UPDATE frames SET file = 'a.c', inlined = 0, code_offset = address - symbol_id
		WHERE symbol_id = (SELECT max(id) FROM symbols WHERE name = 'same')"
	same "$(pick symbol top old.db | grep -oE 'same@(0x|a.c)' | sort -u | xargs)" "same@0x same@a.c"
}
