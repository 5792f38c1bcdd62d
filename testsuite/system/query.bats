#!/usr/bin/env bats
# mprofiler --by, --where, --compare and --pages.
# shellcheck disable=SC2016 # jq's variables
load ../helpers

DATA=$BATS_TEST_DIRNAME/recording
BOARD=$SRCDIR/testsuite/firmware/board.cfg
FIRMWARE=$BUILD/obj/firmware/firmware.or32
KEYS="address page cacheline set region section object field allocation function line block context
	task cpu mode kind width interval phase size lifetime run bank=addr>>13&3"

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	for timing in off flat mor1kx; do
		sim -q -f "$BOARD" --timing=$timing --mprofile=$timing --stats=$timing.json \
			"$FIRMWARE" </dev/null >/dev/null
	done
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	ln -s "$BATS_FILE_TMPDIR"/* .
}

# record NAME SIM-ARGUMENT...
record() {
	assemble "$1.elf" "$DATA/$1.S"
	sim -q --mprofile "${@:2}" "$1.elf"
}

# rows ARGUMENT... -- ROW...: the CSV has exactly these rows under its heading.
rows() {
	local arguments=()

	while [[ $1 != -- ]]; do
		arguments+=("$1")
		shift
	done
	mprofiler --format csv "${arguments[@]}" >rows.csv
	printf '%s\n' "${@:2}" | grep . | diff - <(tail -n +2 rows.csv)
}

@test "every key adds up to --stats in every metric, under every timing model" {
	for timing in off flat mor1kx; do
		for by in $KEYS task,context,object,interval,line; do
			echo "$timing: $by"
			mprofiler -f $timing --by "$by" --format json | reconciles $timing.json
		done
	done
}

@test "a filter and its opposite share out the run" {
	for where in 'function=="sum_history"' 'task=="main" && addr>=0x1000000' 'cycle<1000000' \
		'object=="history" || kind==fetch' 'lifetime>=4096' 'interval>0' '(addr&0x40)'; do
		echo "$where"
		mprofiler -f mor1kx --by kind --where "$where" --format json >in.json
		mprofiler -f mor1kx --by kind --where "!($where)" --format json >out.json
		jq_strict '.totals.cycles > 0' in.json
		jq_strict '.totals.cycles > 0' out.json
		jq -s '{rows: (map(.rows) | add)}' in.json out.json | reconciles mor1kx.json
	done
}

@test "a filter on a name gives the row of that name" {
	for key in function task object field allocation line block context region section; do
		mprofiler -f mor1kx --by $key --format json | jq '.rows[1]' >row.json
		mprofiler -f mor1kx --by $key --where "$key==$(jq ".$key" row.json)" --format json |
			jq_strict --slurpfile row row.json '.rows == $row and .rows[0].accesses > 0'
	done
}

@test "functions cost what profiler says" {
	local figures='.rows | map({function, cycles, reads, writes, dmisses, idle}) | sort'

	mprofiler -f mor1kx --by function --format json | jq "$figures" >ours
	profiler -f mor1kx --format json | jq "$figures" | diff - ours
}

@test "data pays for its own stalls, and the cache-hostile loop stands out" {
	mprofiler -f mor1kx --by kind --format json | jq_strict '
		(.rows | INDEX(.kind)) as $k |
		$k.fetch.dmisses == 0 and $k.fetch.imiss == .totals.imiss and
		$k.fetch.idle == .totals.idle and $k.read.issue == 0 and $k.read.dmiss > 0'
	mprofiler -f mor1kx --by function,object,region --sort dmisses --top 1 --format csv |
		grep '^sum_history,history,sram,'
}

@test "a known program gives known rows" {
	record known --timing=off
	rows --by kind,width --metrics accesses,bytes -- \
		fetch,32,17,68 read,8,1,1 read,16,1,2 read,32,1,4 write,8,1,1 write,16,1,2 write,32,1,4
	rows --by function --metrics cycles,reads,writes -- start,11,3,3 skip,4,0,0 leaf,2,0,0
	rows --by object --where 'kind!="fetch"' --metrics accesses -- buffer,6
	rows --by size --object buffer --metrics accesses -- '8-15 B,6'
	rows --by address -g 1 --metrics reads,writes 0x2001 0x2005 -- 0x00002000,1,0 0x00002004,0,1
	rows --by pc --where 'addr == 0x2006' --metrics reads -- 0x00000110,0 0x00000118,1
	rows --by 'odd=addr&1,mode,cpu' --where odd --metrics accesses -- 1,supervisor,0,1
	rows --by interval --interval 8 --metrics cycles,reads -- 0,8,2 8,8,1 16,1,0
	rows --by cycle --where 'kind==write' --metrics bytes -- 1,4 3,2 4,1
	rows --by 'q=8/(addr&0)' --metrics accesses -- ,23
	rows --phases leaf --sort phase --metrics fetches -- '(start),7' leaf,10
	rows --by function --where 'function=="leaf" && kind=="write"' --
}

@test "a heap block's accesses go to its own size and lifetime, though its address is used again" {
	assemble heap.elf <<-'EOF'
		.macro use size, wait
			l.jal malloc
			l.ori r3, r0, \size
			l.sw 0(r11), r0
			.rept \wait; l.nop; .endr
			l.lwz r4, 0(r11)
		.endm
		.org 0x100
		start:	l.ori r1, r0, 0x3000
			use 20, 80
			l.jal free
			l.or r3, r11, r0
			use 100, 300
			l.jal free
			l.or r3, r11, r0
			use 5000, 0
			l.ori r3, r0, 0
			l.nop 1
		.global malloc, free
		.type malloc, @function
		.type free, @function
		malloc:	l.jr r9
			l.ori r11, r0, 0x8000
		free:	l.jr r9
			l.nop
	EOF
	sim -q --timing=off --mprofile heap.elf
	rows --by size,lifetime --where 'kind!=fetch' --metrics reads,writes -- \
		'16-31 B,64-127 cycles,1,1' '64-127 B,256-511 cycles,1,1' '4-8 KiB,never freed,1,1'
}

@test "the rows agree with --dump, for both formats" {
	sim -q --mprofile --max-instructions=50000 "$WORKLOADS/tree.or32" || (($? == 123))
	sim -q --enable-mprofile --mprofile=classic --max-instructions=50000 \
		"$WORKLOADS/tree.or32" || (($? == 123))
	mprofiler --dump | awk '{ count["0x" $4 ",0x" $3 "," $2]++ }
		END { for (key in count) print key "," count[key] }' | sort >expected
	for file in sim.mprofile classic; do
		mprofiler -f $file --by pc,addr,width --metrics accesses --format csv | tail -n +2 |
			sort | diff expected -
	done
}

@test "physical keys follow the mapping of the moment" {
	record mapped --set dmmu.enabled=1
	rows --by paddr,page --where 'kind==read' --metrics reads -- \
		0x00006100,0x00006000,1 0x00008008,0x40000000,1 0x0000a009,0x40000000,1 ,0x40000000,1
}

@test "cacheline and set follow the recorded geometry" {
	record known --timing=mor1kx --set dc.enabled=1 --set dc.nsets=512 --set dc.blocksize=32
	rows --by cacheline,set --object buffer --metrics accesses -- 0x00002000,256,6
	record known --timing=mor1kx --set dc.enabled=1 --set dc.nsets=64 --set dc.blocksize=16
	rows --by cacheline,set --object buffer --metrics accesses -- 0x00002000,0,6
}

@test "intervals are equal stretches of time, also while the processor sleeps" {
	mprofiler -f off --by interval --interval 1ms --format json | jq_strict '
		.interval_cycles as $length | (.rows | length) > 3 and
		all(.rows[:-1][]; .cycles == $length and .interval % $length == 0)'
	mprofiler -f mor1kx --by interval --format json | jq_strict '.rows | length | . >= 10 and . <= 100'
}

@test "--sort and --top, and how many rows each format has" {
	mprofiler -f mor1kx --by line --sort imisses --format json |
		jq_strict '.rows | map(.imisses) | . == (sort | reverse) and length > 100'
	mprofiler -f mor1kx --by line --top 3 --format json |
		jq_strict '(.rows | length) == 3 and .totals.cycles > ([.rows[].cycles] | add)'
	mprofiler -f mor1kx --by line | sed -n '32p' | grep -E '^\.\.\. [0-9]+ more rows$'
	mprofiler -f mor1kx --by line --top 0 >table
	run ! grep 'more rows' table
	mprofiler -f mor1kx --by page --format json | jq_strict '.rows | map(.page) | . == sort'
}

@test "long names go to the end of a table's lines" {
	mprofiler -f mor1kx --by context --metrics cycles >table
	head -n 2 table | grep -cE '^ *(cycles +%  context|[0-9]+ +[0-9.]+  .*;sum_history)$' | grep -x 2
}

@test "the classic views take a filter, several files and a format" {
	for view in -d -p -a -w; do
		mprofiler -f mor1kx $view -g 4 0x1000002 0x1003001 >expected
		mprofiler -f mor1kx $view -g 4 --where 'cpu==0' 0x1000002 0x1003001 | diff expected -
	done
	record known
	[[ $(mprofiler -a --where 'kind==write' -g 8) == '00002000:          3' ]]
	[[ $(mprofiler -a -f sim.mprofile -f sim.mprofile 0x200 0x200) == '00000200:          2' ]]
	rows -d 0x2000 0x2003 -- 0x00002000,3,2,1,0
}

@test "run tells recordings apart, and a pipe will do" {
	rows -f off -f - --by run --sort run --metrics cycles -- \
		"off,$(jq .cycles off.json)" "standard input,$(jq .cycles flat.json)" <flat
}

@test "--compare matches by name across a rebuild, largest change first" {
	cat >program.S <<-'EOF'
		.org 0x100
		start:	.rept PADDING; l.nop; .endr
			l.j same
			l.nop
		same:	l.nop
		ONLY:	.rept 3; l.nop; .endr
		end:	l.ori r3, r0, 0
			l.nop 1
	EOF
	assemble old.elf program.S -DPADDING=9 -DONLY=gone
	assemble new.elf program.S -DPADDING=1 -DONLY=added
	sim -q --timing=off --mprofile=old old.elf
	sim -q --timing=off --mprofile new.elf
	rows --compare old --metrics cycles -- start,11,3,-8 added,0,3,3 gone,3,0,-3 end,2,2,0 same,1,1,0
	[[ $(head -n 1 rows.csv) == function,baseline_cycles,cycles,change_cycles ]]
	rows --compare old --by kind --metrics bytes -- fetch,68,36,-32
	rows --compare old --where 'function=="gone"' --metrics cycles -- gone,3,0,-3
	mprofiler --compare old | grep -E '^total +17 +9 +-8 +-47\.1$'
	mprofiler --compare sim.mprofile --format json | jq_strict 'all(.rows[]; .change_cycles == 0)'

	assemble mid.elf program.S -DPADDING=4 -DONLY=passing
	sim -q --timing=off --mprofile=mid mid.elf
	rows --compare old --compare mid --metrics cycles -- start,11,6,3,-8,-3 added,0,0,3,3,3 \
		gone,3,0,0,-3,0 passing,0,3,0,0,-3 end,2,2,2,0,0 same,1,1,1,0,0
	[[ $(head -n 1 rows.csv) == function,baseline1_cycles,baseline2_cycles,cycles,change1_cycles,change2_cycles ]]
	profiler --compare old --compare mid | grep -E '^total +17 +12 +9 +-8 +-47\.1 +-3 +-25\.0$'
	mprofiler --compare old --compare mid --format json | jq_strict '[.baseline1, .baseline2] == ["old", "mid"]'
}

@test "inside() selects what runs while a function is on the call stack" {
	inclusive() { profiler -f mor1kx --format json | jq --arg f "$1" '.rows[] | select(.function == $f).inclusive_cycles'; }
	cycles() { mprofiler -f mor1kx --by kind --where "$1" --format json | jq .totals.cycles; }
	[[ $(cycles 'inside("run_analyser")') == "$(inclusive run_analyser)" ]]
	(($(cycles 'inside(run_analyser) && !inside(sum_history)') == $(inclusive run_analyser) - $(inclusive sum_history)))
	(($(cycles 'inside(tick_vector) || inside(run_sampler) || cycle < 0') == $(inclusive tick_vector) + $(inclusive run_sampler)))
	mprofiler -f mor1kx --by 'in=inside("sum_history")' --format json | reconciles mor1kx.json
	refuses "run_analyser" mprofiler -f mor1kx --where 'inside("run_analyzer")'
	refuses 'NAME=inside("FUNCTION")' mprofiler -f mor1kx --by inside
	refuses "expected ')'" mprofiler -f mor1kx --where 'inside("main"'
}

@test "--pages lists pages, gaps and tasks, and --object narrows it" {
	assemble pages.elf <<-'EOF'
		.org 0x100
		start:	l.ori r4, r0, lo(table)
			l.lwz r3, 0(r4)
			l.sw 0x6000(r4), r3
			l.sw 0x6004(r4), r3
			l.nop 1
		.org 0x4000
		table:	.space 0x8000
			.type table, @object
			.size table, 0x8000
	EOF
	sim -q --mprofile pages.elf
	rows --pages -- '0x00000000,,5,0,0,5,main 5' '0x00004000,8192,1,1,0,0,main 1' \
		'0x0000a000,16384,2,0,2,0,main 2'
	mprofiler --pages --object table --format json | jq_strict '
		.pages == 2 and .largest_hole == 16384 and .object_size == 32768 and
		.first_address == "0x00004000" and .last_address == "0x0000bfff" and
		.totals.accesses == 3'
	refuses "unknown object 'tabel'; the nearest are 'table'" mprofiler --pages --object tabel
	mprofiler -f mor1kx --pages --format json | jq_strict --slurpfile stats mor1kx.json '
		.totals.accesses == $stats[0].accesses and
		([.page_tasks[].accesses] | add) == .totals.accesses and
		(.page_tasks | group_by(.page) | map(length) | max) > 4'
}

@test "a hostile name stays text" {
	local name='=cmd|"<b>a,b</b>'\''\x'

	assemble plain.elf "$DATA/known.S"
	or1k-elf-objcopy --strip-symbol=leaf --add-symbol "${name:1}=.text:0x200,function" plain.elf
	LC_ALL=C sed 's/cmd|"/=md|"/' plain.elf >hostile.elf
	name="=${name:2}"
	sim -q --timing=off --mprofile hostile.elf
	mprofiler --by function --format json | jq_strict --arg name "$name" '.rows[2].function == $name'
	rows --by function --where "function==$(jq -n --arg name "$name" '$name')" --metrics cycles -- \
		"\"'${name//\"/\"\"}\",2"
}

# shellcheck disable=SC2154 # run sets stderr
@test "a classic file and a stripped image give what they can, and say what is missing" {
	record known --mprofile-format=classic
	run --separate-stderr -0 mprofiler --by page --format csv
	[[ ${lines[0]} == page,accesses,reads,writes,fetches,bytes && ${lines[2]} == 0x00002000,6,3,3,0,14 ]]
	[[ $stderr == *"no cycles or misses"* ]]
	run --separate-stderr -0 mprofiler --by function,kind --format csv
	[[ ${lines[1]} == ,fetch,17,* && $stderr == *"do not tell the function"* ]]
	mprofiler --pages | grep -E '^pages +2$'
	refuses "do not tell the function" mprofiler --by page --where 'function=="start"'
	refuses "do not tell the cycles" mprofiler --by page --sort cycles

	or1k-elf-strip known.elf
	sim -q --mprofile --stats=stats.json known.elf
	for by in $KEYS; do
		mprofiler --by "$by" --format json | reconciles stats.json
	done
	run --separate-stderr -0 mprofiler --by function --format csv
	[[ ${lines[1]} == 0x00000100,17,* && ${lines[2]} == 0x00000600,4,* && $stderr == *"has no symbols"* ]]
	run --separate-stderr -0 mprofiler --by line
	[[ $stderr == *"has no source lines"* ]]
}

@test "a recording of control flow answers what needs no data address" {
	record known --profile --stats=stats.json
	mprofiler -f sim.profile --by function,kind,interval --format json | reconciles stats.json
	refuses "control flow only" mprofiler -f sim.profile --by page
}

@test "mistakes get one line, with the nearest names" {
	record known
	refuses "unknown key 'fucntion'; the nearest are 'function'" mprofiler --by fucntion
	refuses "unknown metric 'dmises'; the nearest are 'dmiss" mprofiler --by page --sort dmises
	refuses "unknown function 'laef'; the nearest are 'leaf'" mprofiler --where 'function=="laef"'
	refuses "unknown kind 'wrote'; the nearest are 'write'" mprofiler --by pc --where 'kind==wrote'
	refuses "--where: expected == at '=1'" mprofiler --where 'addr=1'
	refuses "NAME= before an expression" mprofiler --by 'addr>>13'
	refuses "reads is the name of a metric" mprofiler --by 'reads=addr>>12'
	refuses "dbus is the name of a metric" mprofiler --by 'dbus=addr>>12' --metrics dbus
	mprofiler --by 'dbus=addr>>4' --where 'dbus >= 0' --sort dbus --format csv >hidden
	mprofiler --by 'mine=addr>>4' --sort mine --format csv | cut -d, -f1-3 | tail -n +2 >plain
	[[ $(head -n 1 hidden) == dbus,* && $(head -n 1 hidden) != *,dbus* && -s plain ]]
	cut -d, -f1-3 hidden | tail -n +2 | cmp - plain
	mprofiler --by 'task=6+1' --where 'task == 7' --format json | jq_strict '[.rows[].task] == [7]'
	refuses "names page twice" mprofiler --by page,page
	refuses "expected a key" mprofiler --by page,
	refuses "needs that key in --by" mprofiler --by page --sort task
	refuses "--where is given twice" mprofiler --where 1 --where 0
	refuses "--top takes a number" mprofiler --by page --top -1
	refuses "--interval takes cycles or a time" mprofiler --by interval --interval 0
	refuses "unknown format 'xml'" mprofiler --by page --format xml
	mprofiler --by page --format csv >lower.csv
	[[ -s lower.csv && $(mprofiler --by page --format CSV) == "$(<lower.csv)" ]]
	refuses "--dump does not take --where" mprofiler --dump --where 1
	refuses "two reports" mprofiler --dump --pages
	refuses "cannot open nothing" mprofiler --compare nothing
}

@test "a long read shows a bar on a terminal, and takes it away" {
	command -v script || skip "script, from util-linux, is not installed"
	sim -q --enable-mprofile "$WORKLOADS/sort.or32"
	# A reader of the output that is slow to start makes the reading long on any machine.
	bounded script -qec "'$BUILD/mprofiler' --dump | (sleep 1; cat >/dev/null)" /dev/null \
		</dev/null >shown
	grep -aE 'reading \[#* *\] +[0-9]+%' shown
	[[ $(<shown) == *$'\e[K' ]]
}
