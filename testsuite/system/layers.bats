#!/usr/bin/env bats
# tools/check-layers, on a tiny tree. `make lint-layers` runs it on the real one.
load ../helpers

# add FILE LINE...: a source file and its object.
add() {
	mkdir -p "src/${1%/*}" "obj/${1%/*}"
	printf '%s\n' "${@:2}" >"src/$1"
	[[ $1 != *.c ]] || cc -c -fPIC -o "obj/${1%.c}.o" "src/$1"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir -p src/{support,mem,cpu,peripheral}
	add tools/sim/main.c '#include <stdlib.h>' 'static int requests;' \
		'const char *const names[] = { "a" };' 'int main(void) { exit(requests++); }'
	add cpu/core/good.h '#include <stdint.h>' '#include "cpu/core/internal.h"' '#include "mem/bus.h"'
	add tools/analysis/calls/good.h '#include "cpu/isa/decode.h"' '#include "tools/analysis/common/table.h"'
}

check_layers() {
	"$SRCDIR/tools/check-layers" src obj
}

@test "a tree that keeps the rules passes" {
	run -0 check_layers
	[[ -z $output ]]
}

@test "an include that points the wrong way is named" {
	local pair
	for pair in support/base:support/host/output.h support/host:support/image/image.h \
		support/image:support/config/config.h support/config:support/trace/cost.h \
		support/trace:mem/bus.h mem:cpu/core/cpu.h peripheral/uart:cpu/core/cpu.h cpu/core:peripheral/device.h \
		tools/sim:cpu/core/internal.h tools/machine:tools/check/findings.h tools/analysis:cpu/core/cpu.h \
		cpu/isa:cpu/core/cpu.h tools/debug:tools/debug/console/console.h \
		tools/profiler:cpu/isa/decode.h tools/new:support/base/bits.h mem:mem/../cpu/core/cpu.h; do
		add "${pair%:*}/bad.h" '' "#include \"${pair#*:}\""
		run -1 check_layers
		[[ $output == "${pair%:*}/bad.h:2: may not include ${pair#*:}" ]]
		rm "src/${pair%:*}/bad.h"
	done
	add mem/bad.h '# include <cpu/core/cpu.h>'
	run -1 check_layers
}

@test "an exit outside main.c is named" {
	add mem/bad.c '#include <stdlib.h>' 'void give_up(void) { exit(1); }'
	run -1 check_layers
	[[ $output == 'mem/bad.c: calls exit, but only a main.c may exit' ]]
}

@test "writable static data is named, wherever it is declared" {
	local code
	for code in 'int count;' 'int count = 1;' '_Thread_local int count;' \
		'const char *count[] = { "a" };' 'int next(void) { static int count; return count++; }'; do
		add cpu/bad.c "$code"
		run -1 check_layers
		[[ $output == 'cpu/bad.c: '*count*' is writable static data' ]]
	done
	add cpu/bad.c 'int requests;'
	run -1 check_layers
}

@test "a source without its object does not pass unseen" {
	touch src/mem/unbuilt.c
	run ! check_layers
	[[ $output == *mem/unbuilt.o* ]]
}
