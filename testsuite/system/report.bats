#!/usr/bin/env bats
# mprofiler --html: the data in the page, and how the file is written. See also report_browser.bats.
# shellcheck disable=SC2016 # jq's variables
load ../helpers
load cores

DATA=$BATS_TEST_DIRNAME/report

# query FILTER: of page.html's data, where `rows(NAME)` gives objects and `run` the facts of the run.
query() {
	sed -n '/^<script id="data"/,/^<\/script>/p' page.html | sed '1d;$d' | jq -rc '
		def rows($name): .[$name] | [.columns[].name] as $names |
			[.rows[] | [$names, .] | transpose | map({(.[0]): .[1]}) | add];
		def sum($name; $column): .[$name] | ([.columns[].name] | index($column)) as $i |
			[.rows[][$i]] | add;
		def interval($cube): .[$cube].facts | from_entries.interval;
		def run: .run.facts | from_entries; '"$1"
}

record_small() {
	assemble small.elf "$DATA/markup.S" -Wa,-g
	sim -q --mprofile small.elf
}

# agrees CUBE KEYS NAMES [ARGUMENT...]: in each interval and for each actor, the cube has what a
# query by these keys counts. NAMES is jq for the keys' values, given the page and a row's `$key`.
agrees() {
	local metrics

	metrics=$(query "[.$1.columns[3:][].name] - [\"inclusive\"] | join(\",\")")
	query ". as \$page | interval(\"$1\") as \$length | (.$1.columns | map(.name != \"inclusive\")) as \$is_wanted |
		.$1.rows[] | select(.[3] > 0 or \"$1\" != \"function_costs\") | .[2] as \$key | \$page.actors.rows[.[1]] as [\$task, \$handler, \$cpu] |
		[.[0] * \$length, \$task, \$handler // \"(none)\", \$cpu, (\$page | $3),
			.[range(3; length) | select(\$is_wanted[.])]] | join(\",\")" | sort >page.csv
	mprofiler --by "interval,task,handler,cpu,$2" --interval "$(query "interval(\"$1\")")" \
		--metrics "$metrics" --format csv "${@:4}" | tail -n +2 | tr -d '\r' | sort | diff - page.csv
	[[ -s page.csv ]]
}

all_agree() {
	mprofiler --html page.html --source "$SRCDIR"
	agrees function_costs function '.functions.rows[$key][0]'
	agrees line_costs line,function '.lines.rows[$key] as [$line, $in] | $line, .functions.rows[$in][0]'
	[[ $(query run.reads) == null ]] ||
		agrees object_costs object '.objects.rows[$key][0]' --where 'kind != fetch'
	agrees place_costs region,section '.places.rows[$key][]'
	agrees heat "group=addr/$(query '.heat.facts | from_entries.group_bytes')" '$key'
	diff <(profiler --format json | jq -c '[.rows[] | [.function, .calls, .inclusive_cycles]] | sort') \
		<(query '.functions.rows as $names | .function_costs.rows | group_by(.[2]) |
			map($names[.[0][2]] as $own | [$own[0], $own[3], (map(last) | add)] | select(last > 0)) | sort')
}

@test "every count in the page is that of a query, in each interval and task" {
	sim -q -f "$FIRMWARE_BOARD" --max-cycles=700000 --mprofile "$FIRMWARE" </dev/null &>/dev/null ||
		(($? == 123))
	all_agree
}

@test "so it is for a kernel's tasks, for sleeps, and without symbols" {
	"$BATS_TEST_DIRNAME/rtos/build-kernel" app freertos inversion
	sim -q --timing=mor1kx --mprofile app >/dev/null
	all_agree
	assemble sleeper.elf "$DATA/sleeper.S"
	sim -q --set pm.enabled=1 --mprofile sleeper.elf
	all_agree
	or1k-elf-strip app
	sim -q --mprofile app >/dev/null
	mprofiler --html page.html
	agrees function_costs function '.functions.rows[$key][0]'
}

@test "so it is for several cores, whose tasks move and who sleep" {
	for name in movers timers; do
		cores_guest app.elf $name
		sim -q -f "$CORES/board.cfg" --cores=3 --mprofile app.elf </dev/null >/dev/null
		all_agree
	done
}

@test "the page's totals are those of --stats, and its tables and caveats those of the commands" {
	sim -q -f "$FIRMWARE_BOARD" --mprofile --stats=stats.json "$FIRMWARE" </dev/null >/dev/null
	run -0 mprofiler --html page.html --source "$SRCDIR"
	[[ -z $output ]]
	diff <(jq -c '[.cycles, .cycles, .cycles, .dmisses]' stats.json) \
		<(query '[run.cycles, sum("context_costs", "slices"; "cycles"), run.dmisses]')
	for table in masked:interrupts=masked stacks:stacks heap:heap tasks:tasks; do
		mprofiler "--${table#*:}" --format json >command.json
		diff <(jq -c '[.rows[][] | numbers], .note' command.json) <(query ".${table%:*} |
			(.columns | map(.type | IN(\"address\", \"flag\"))) as \$is_other |
			[.rows[] | .[range(length) | select(\$is_other[.] | not)] | numbers],
			(.facts | from_entries.note | tojson)")
	done
}

@test "a large run is cut to size, keeps its totals and every function, and says what is left out" {
	assemble sprawl.elf "$DATA/sprawl.S" -Wa,-g
	sim -q --mprofile --stats=stats.json sprawl.elf
	mprofiler --html page.html --source "$DATA"
	(($(stat -c %s page.html) < 6000000))
	[[ $(query '[(.functions.rows | length), (.heat.rows | length <= 80000)]') == '[2501,true]' ]]
	diff <(jq -c '[.cycles, .cycles, .reads]' stats.json) \
		<(query '[run.cycles, sum("line_costs"; "cycles"), sum("heat"; "reads")]')
	[[ $(query '.notes.rows') == *"Of 2501 functions that ran, 300 "* ]]
}

@test "a table that is cut keeps the leader of every column" {
	{
		echo '.org 0x100'
		for ((i = 0; i < 2100; i++)); do echo 'l.nop; l.nop'; done
		printf 'l.sw 0(r0), r0\nl.ori r3, r0, 0; l.nop 1\n'
	} >long.S
	assemble long.elf long.S -Wa,-g
	sim -q --timing=off --mprofile long.elf
	mprofiler --html page.html
	[[ $(query '.lines | [(.rows | length), .omitted, any(.rows[]; .[0] == "long.S:2102")]') == '[2000,102,true]' ]]
}

@test "a source file is read once for all its functions" {
	seq -f '__attribute__((noipa)) void f%g(void) { }' 5 >app.c
	printf '.org 0x100\n%s\nl.ori r3,r0,0\nl.nop 1\n' "$(seq -f 'l.jal f%g; l.nop' 5)" | assemble app.elf - -g -O1 app.c
	sim -q --mprofile app.elf
	printf '%s' '#define _GNU_SOURCE
		#include <dlfcn.h>
		#include <stdio.h>
		FILE *fopen(const char *path, const char *mode) {
			fprintf(stderr, "opens %s\n", path);
			return ((FILE *(*)(const char *, const char *))dlsym(RTLD_NEXT, "fopen"))(path, mode);
		}' | cc -shared -fPIC -xc - -o spy.so
	LD_PRELOAD=$PWD/spy.so ASAN_OPTIONS=verify_asan_link_order=0 mprofiler --html page.html 2>opened
	[[ $(grep -c 'app\.c$' opened) == 1 && $(grep -o 'void f[1-5](void)' page.html | sort -u | wc -l) == 5 ]]
}

@test "--compare goes before or after --html, once, and never becomes the page" {
	record_small
	cp sim.mprofile old
	mprofiler --compare old --html page.html
	mprofiler --html - --compare old | cmp - page.html
	[[ $(query '.baseline.facts | from_entries.recording') == old ]]
	refuses "give --compare once" mprofiler --html page.html --compare old --compare sim.mprofile
	refuses "is an input" mprofiler --html old --compare old
	refuses "--budget goes only with" mprofiler --html page.html --compare old --budget cycles=5
	refuses "absent" mprofiler --html page.html --compare absent
	sim -q --mprofile=classic --mprofile-format=classic small.elf
	refuses "or1ksim's records" mprofiler --html page.html --compare classic
}

@test "a long source line is cut between two characters" {
	printf '.org 0x100\n.type f,@function\nf: l.nop 1 /* x%s */\n.size f,4\n' "$(printf 'ü%.0s' {1..300})" >long.S
	assemble app.elf long.S -Wa,-g
	sim -q --mprofile app.elf
	mprofiler --html page.html
	grep -qF 'üü...' page.html
}

@test "the page is the same from a pipe and into a pipe" {
	record_small
	mprofiler --html page.html
	mprofiler -f - --html - < <(cat sim.mprofile) | cmp page.html -
}

@test "a recording that was cut short says so in the page" {
	record_small
	truncate -s -4 sim.mprofile
	mprofiler --html page.html
	[[ $(query '.notes.rows') == *"cut short"* ]]
}

write_with_little_room() (
	trap '' XFSZ
	ulimit -f 8
	mprofiler --html "$1" --source "$SRCDIR"
)

@test "a stripped image is warned of once" {
	or1k-elf-strip -o stripped.elf "$WORKLOADS/queens.or32"
	sim -q --mprofile stripped.elf
	mprofiler --html page.html 2>warnings
	cat warnings
	[[ $(grep -c "has no symbols" warnings) == 1 && $(wc -l <warnings) == 1 ]]
}

@test "a failure leaves the old page as it was, and nothing else" {
	record_small
	mkdir out
	echo old >out/page.html
	refuses "cannot write out/page.html: File too large" write_with_little_room out/page.html
	refuses "cannot write out/new.html: File too large" write_with_little_room out/new.html
	refuses "is not a recording" mprofiler -f small.elf --html out/page.html
	[[ $(ls -A out) == page.html && $(<out/page.html) == old ]]
}

@test "a page that cannot be written is reported" {
	record_small
	refuses "No such file or directory" mprofiler --html missing/page.html
	refuses "Is a directory" mprofiler --html .
	refuses "No space left" mprofiler --html /dev/full --source "$SRCDIR"
	refuses "is an input" mprofiler --html ./sim.mprofile
	mprofiler --html page.html
}

@test "a new page keeps the old one's permissions and links" {
	record_small
	install -m 640 /dev/null page.html
	ln -s page.html link.html
	mprofiler --html link.html
	[[ -L link.html && $(stat -c %a page.html) == 640 && $(query run.program) == small.elf ]]
}
