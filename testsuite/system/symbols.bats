#!/usr/bin/env bats
# Symbols and debugging information in the forms that compilers and binutils give them.
# shellcheck disable=SC2016 # $ belongs to the console's language
load ../helpers
load console

SUBJECTS=$SRCDIR/testsuite/system/symbols

# link OUT GCC-ARGUMENT...: the code lies low, where the lines of discarded functions end up.
link() {
	or1k-elf-gcc -nostdlib -Wl,--section-start=.vectors=0,-Ttext=0x200,--no-warn-rwx-segments \
		-o "$@" "$SUBJECTS/start.S" -lgcc
}

# shapes GCC-ARGUMENT...: builds app from three files, with any .dwo files beside it.
shapes() {
	or1k-elf-gcc -c "$@" "$SUBJECTS"/{main,left,right}.c
	link app "$@" main.o left.o right.o
}

# recorded FILE GCC-ARGUMENT...
recorded() {
	link app "${@:2}" "$SUBJECTS/$1"
	sim -q --mprofile app
}

# place FILE WORD: FILE:LINE of the comment.
place() {
	echo "$1:$(grep -n "/\* $2 \*/" "$SUBJECTS/$1" | cut -d: -f1)"
}

# writes EXPR
writes() {
	mprofiler --by kind --where "kind==\"write\" && ($1)" --metrics writes --format csv |
		sed -n 's/^write,//p'
}

# The reports on a recording of `shapes` give what its source says.
has_all_names() {
	mprofiler --by field,line,function --where 'kind=="write"' --metrics writes --format csv \
		2>errors | grep -v '^stack' | sort >got
	sort >wanted <<-END
		field,line,function,writes
		square.corners[].y,$(place shapes.h NUDGE),move,40
		origin.y,$(place main.c MOVED),move,1
		left.c:state.x,$(place left.c LEFT_MARK),left.c:helper,3
		right.c:state.high,$(place right.c RIGHT_MARK),right.c:helper,5
		left.c:calls,$(place left.c LEFT_CALLS),left.c:helper,1
		right.c:calls,$(place right.c RIGHT_CALLS),right.c:helper,1
	END
	diff wanted got
	diff /dev/null errors
	mprofiler --by line --format csv >lines.csv
	run -1 grep "^$(place main.c GHOST)," lines.csv
	profiler --inlines --export folded --metric writes >stacks
	grep -F ';move;nudge (inlined) 40' stacks
	grep -F ';left.c:helper;left.c:mark (inlined) 3' stacks
	grep -F ';right.c:helper;right.c:mark (inlined) 5' stacks
}

console_knows_all() {
	commands app "break $(place main.c MOVED)" 'break right.c:helper' continue 'info locals' \
		'print *shape' continue backtrace 'print times' 'print state' 'print calls' \
		"print 'left.c'::state" "print 'left.c:calls'" 'print BLUE + 0' \
		'print sizeof(struct shape)' 'print ((shape_t *)&square)->corners[1]' \
		"break $(place left.c LEFT_CALLS)" 'print ghost'
	says "^Breakpoint 1, .*move \(.*count=40\) at $(place main.c MOVED)" \
		'^\$1 = \{next = 0x[0-9a-f]+ <square>, corners = \{\{x = 0, y = 7\},.*colour = GREEN\}' \
		'^#0 .* right.c:helper \(times=5\) at right.c:' '^#1 .* right \(.* at right.c:' \
		'^#2 .* main \(\) at main.c:' '^\$2 = 5$' '^\$3 = \{low = 21, high = 22\}$' '^\$4 = 200$' \
		'^\$5 = \{x = 2, y = 12\}$' '^\$6 = 101$' '^\$7 = 6$' '^\$8 = 40$' '^\$9 = \{x = 0, y = 7\}$' \
		'^Breakpoint 3 at .*: left.c:helper' "unknown symbol 'ghost'"
}

# pick CHOICE...: adds one to `flags`.
pick() {
	local choices=("$@") choice
	read -ra choice <<<"${choices[RANDOM % $#]}"
	flags+=("${choice[@]}")
}

@test "lines, fields, inlined calls and variables are right under seeded mixes of flags" {
	local flags seed
	for seed in $(seq "${ORRERY_PROGRAMS:-16}"); do
		RANDOM=$seed
		flags=(-g "-gdwarf-$((2 + seed % 4))")
		pick -O0 -O2 -Os
		# GCC turns split DWARF off under LTO.
		pick '' -flto '-flto=1 -flto-partition=1to1' -gsplit-dwarf -gsplit-dwarf
		pick '' -gz=zlib -gz=zlib-gnu -Wl,--compress-debug-sections=zstd
		pick '' -fdebug-types-section
		pick '' '-ffunction-sections -fdata-sections -Wl,--gc-sections'
		pick '' -gas-loc-support -gas-loc-support # as most builds of GCC have it
		echo "seed $seed: ${flags[*]}"
		rm -f ./*.dwo
		shapes "${flags[@]}"
		sim -q --mprofile app
		if [[ ${flags[*]} == *dwarf-[45]*-flto*-types-section*--gc-sections* ]] &&
			! or1k-elf-readelf --debug-dump=info app | grep -q DW_TAG_type_unit; then
			mprofiler --by field 2>&1 | grep 'types are missing, as when the linker discards'
			continue
		fi
		has_all_names
		console_knows_all
	done
}

@test "a stripped program has the names of its debugging file, and so has its recording" {
	shapes -O2 -g
	mkdir -p out/.debug
	or1k-elf-objcopy --only-keep-debug --compress-debug-sections=zstd app out/.debug/app.debug
	or1k-elf-objcopy --strip-all --add-gnu-debuglink=out/.debug/app.debug app out/app
	ln -sf out/app app
	console_knows_all
	sim -q --mprofile app
	rm -r app out
	has_all_names
}

@test "a debugging file is found by build id" {
	shapes -O2 -g -Wl,--build-id=0xabcdef01,--section-start=.note.gnu.build-id=0x8000
	mkdir -p .build-id/ab
	or1k-elf-objcopy --only-keep-debug app .build-id/ab/cdef01.debug
	or1k-elf-strip app
	sim -q --mprofile app
	has_all_names
}

@test "a debugging file that is missing or of another build is named, and may come later" {
	shapes -O0 -g
	or1k-elf-objcopy --only-keep-debug app other
	shapes -O2 -g
	or1k-elf-objcopy --only-keep-debug app app.debug
	or1k-elf-objcopy --strip-all --add-gnu-debuglink=app.debug app
	mv app.debug right
	sim -q --mprofile app
	run -0 mprofiler --by line
	[[ $output == *'the debugging file app.debug was not found'* && $output != *' -g'* ]]
	mkfifo app.debug
	run -0 profiler
	[[ $output == *'app.debug was not found'* ]]
	mv other app.debug
	run -0 profiler
	[[ $output == *'app.debug is of another build'* && $output != *helper* ]]
	mv right app.debug
	has_all_names
}

@test "a recording holds the .dwo files, which are found after a move and may be compressed" {
	mkdir built
	(cd built && shapes -O2 -g -gsplit-dwarf)
	mv built moved
	or1k-elf-objcopy --compress-debug-sections=zstd moved/left.dwo
	sim -q --mprofile moved/app
	rm -r moved
	has_all_names
}

@test "a .dwo file that is missing or of another build is named, and the lines remain" {
	shapes -O0 -g -gsplit-dwarf
	mv left.dwo other
	shapes -O2 -g -gsplit-dwarf
	rm left.dwo
	sim -q --mprofile app
	run -0 mprofiler --by field,line --format csv
	[[ $output == *'left.dwo: it was not found'* && $output == *"$(place left.c LEFT_MARK)"* ]]
	[[ $output == *right.c:state.high* && $output != *left.c:state.x* ]]
	touch app.dwp
	run -0 mprofiler --by field
	[[ $output == *'app.dwp cannot stand in for it'*'keep the .dwo files'* ]]
	mv other left.dwo
	commands app 'break left' 'print state'
	[[ $output == *'left.dwo: it is of another build'* ]]
}

@test "debugging information that cannot be read is not blamed on a missing -g" {
	shapes -O2 -g
	cp app whole
	printf '\0\0\0\7\0\0\0\100\0\0\0\1 of an unknown kind' >unknown
	or1k-elf-objcopy --compress-debug-sections=zlib app
	offset=$(or1k-elf-readelf -SW app | sed -nE 's/.*\.debug_info +PROGBITS +\w+ (\w+).*/\1/p')
	dd if=unknown of=app bs=1 seek=$((0x$offset)) conv=notrunc status=none
	sim -q --mprofile app
	run -0 mprofiler --by line
	[[ $output == *'the section .debug_info cannot be read: '* && $output != *' -g'* ]]
	printf '\0\0\0\20\0\11 of DWARF 9 .....' >unknown
	or1k-elf-objcopy --update-section .debug_info=unknown whole app
	sim -q --mprofile app
	run -125 profiler --export lcov
	[[ $output == *'libdw 0.'*' cannot read the debugging information'* && $output != *' -g'* ]]
}

@test "sources are found under a prefix map, from the top and from where they were compiled" {
	mkdir driver include
	cp "$SUBJECTS"/{main,left,right}.c driver
	cp "$SUBJECTS/shapes.h" include
	for flags in "-gdwarf-"{4,5}" -ffile-prefix-map=$PWD"{=.,/=,/driver=.,/driver=}; do
		echo "$flags"
		# shellcheck disable=SC2086
		(cd driver && link ../app -O2 $flags -I../include main.c left.c right.c)
		sim -q --mprofile app
		if [[ $flags != */driver=* ]]; then
			profiler --export lcov >lcov.info
			grep -Fx "SF:$(realpath driver/main.c)" lcov.info
			grep -Fx "SF:$(realpath include/shapes.h)" lcov.info
		fi
		(cd driver && profiler --annotate move -f ../sim.mprofile) >listing
		grep MOVED listing
		grep NUDGE listing
	done
}

@test "C++ and Rust are shown demangled, and stay one field of each format" {
	recorded names.c -O2 -g
	profiler --inlines --format json >profile.json
	for name in 'audio::Filter::step(int)' 'audio::Filter::step(float, char const*) const' \
		'largest<int>(int, int)' 'operator<(A const&, A const&)' demo::parse \
		'demo::fill::<[u8; 4]>' 'audio::clip(int) (inlined)' default_handler; do
		jq_strict --arg name "$name" '[.. | .function? | select(. == $name)] | length == 1' \
			profile.json
	done
	mprofiler --by function --metrics writes --format csv | grep -Fx '"largest<int>(int, int)",8'
	profiler --export folded --metric writes | grep -Fx '_start;main;demo::fill::<[u8? 4]> 512'
	profiler --export callgrind | grep -E '^c?fn=\([0-9]+\) operator<<\(A&, int\)$'
	profiler --export lcov | grep -Fx FNDA:1,_Z7largestIiET_S0_S0_
	mprofiler --html report.html
	run -1 grep -F 'largest<int>' report.html
}

@test "a function is found by its source name, whole or in part, by an alias or by its symbol" {
	recorded names.c -O2 -g
	while read -r count name; do
		echo "$name"
		[[ $(writes "function==\"$name\"") == "$count" ]]
		[[ $(mprofiler --budget "instructions:$name=1e6" --format csv) == *,ok,$((5 * count + 9 * $((count == 3 ? 2 : 1)))),* ]]
		profiler --annotate "$name" | grep -q FUNCTION
		commands app "break $name" continue 'print $r3'
		says "^\\\$1 = $((count == 3 ? 1 : count))\$"
	done <<-'END'
		3 audio::Filter::step
		3 step
		1 Filter::step(int)
		2 step(float,char const *)
		2 _ZNK5audio6Filter4stepEfPKc
		4 Ring::push
		4 Ring<int,4>::push
		8 largest
		16 operator<(A const &,A const &)
		32 operator<<(A&, int)
		64 Pool::drain
		128 drain
		256 demo::parse
		512 demo::fill
		1024 bus_error
	END
	refuses "unknown function 'ilter::step'" mprofiler --by function --where 'function=="ilter::step"'
	refuses "unknown function 'step(long)'" profiler --annotate 'step(long)'
	[[ $(writes 'function!="step" && object=="sum"') == 2044 ]]
	[[ $(writes 'object=="audio::level"') == 1 ]]
	[[ $(writes 'function=="operator<"') == 16 ]]
	commands app 'print audio::level' 'break audio::clip'
	says '^\$1 = 9$' '^Breakpoint 1 at '
	mprofiler --phases 'step(float, char const*),largest' --by phase --metrics writes --format csv |
		grep -Fx '"step(float, char const*)",6'
}

@test "a name whose demangling would never end is left as it is" {
	name=_Z1f1AIiiE
	for i in 0 1 2 3 4 5 6 7 8 9 {A..Y}; do
		name+="S_IS${i}_S${i}_E"
	done
	printf '%s\n' '.org 0x100' "$name: l.nop 1" | assemble app
	sim -q --mprofile app
	profiler --format csv | grep "^$name,"
}

@test "clones and parts count as their function, and only once" {
	recorded clones.c -O2 -g
	or1k-elf-nm app | grep mix.constprop.0
	or1k-elf-nm app | grep slow.part.0
	profiler --format csv | grep '^mix,0x[0-9a-f]*,2,'
	[[ $(writes 'function=="mix"') == 12 && $(writes 'function=="mix.constprop.0"') == 12 ]]
	[[ $(writes 'function=="slow"') == 64 ]]
	instructions=$(profiler --inlines --export folded --metric instructions |
		awk '/;slow/ { sum += $NF } END { print sum }')
	[[ $(mprofiler --budget instructions:slow=1e6 --format csv) == *",ok,$instructions,"* ]]
	commands app 'break mix' 'break slow' 'info breakpoints'
	[[ $output == *' mix'* && $output != *.part.* ]]
}

@test "statics of one name answer to it together, and each to its file" {
	for flags in -O2 '-O2 -flto'; do
		# shellcheck disable=SC2086
		shapes -g $flags
		sim -q --mprofile app
		[[ $(writes 'function=="helper" && object=="state"') == 8 ]]
		[[ $(writes 'function=="left.c:helper" && object=="calls"') == 1 ]]
		[[ $(writes 'object=="right.c:state"') == 5 && $(writes 'field=="state.x"') == 3 ]]
		profiler --annotate left.c:mark >listing
		grep LEFT_MARK listing
		run -1 grep RIGHT_MARK listing
		refuses "unknown function 'main.c:helper'" profiler --annotate main.c:helper
	done
}

@test "an allocator and a suppression may be named as in the source" {
	cat >pool.c <<-'END'
		static char arena[256], *next = arena;
		__attribute__((noipa)) char *take(int size) __asm__("_ZN4Pool4takeEi");
		char *take(int size) { return (next += size + 32) - size; }
		__attribute__((noipa)) void spill(char *block) __asm__("_ZN4Pool5spillEPc");
		void spill(char *block) { block[8] = 1; }
		int main(void) { spill(take(8)); return 0; }
	END
	link app -O2 -g pool.c
	sim -q --set allocator.function=Pool::take --mprofile app
	mprofiler --heap --format csv | grep '^main:6,main,pool.c:6,1,0,8,'
	run -122 sim -q --set allocator.function=Pool::take --check app
	[[ $output == *'Pool::spill(char*)'* ]]
	sim -q --set allocator.function=Pool::take --check --suppress='heap:Pool::spill' app
}
