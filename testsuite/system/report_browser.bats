#!/usr/bin/env bats
# The page that mprofiler --html writes, as Chromium shows it. Under the name report_firefox.bats,
# which is a link to this file, the same tests run in Firefox.
load ../helpers
load browser
load cores

BROWSER=chromium
[[ $BATS_TEST_FILENAME != *firefox.bats ]] || BROWSER=firefox

DATA=$BATS_TEST_DIRNAME/report
REPORT=$BATS_FILE_TMPDIR/firmware.html
RECORDING=$BATS_FILE_TMPDIR/sim.mprofile
STATS=$BATS_FILE_TMPDIR/stats.json

setup_file() {
	has_browser || return 0
	cd "$BATS_FILE_TMPDIR" || return
	sim -q -f "$FIRMWARE_BOARD" --mprofile --stats="$STATS" "$FIRMWARE" </dev/null >/dev/null
	sim -q -f "$FIRMWARE_BOARD" --set dc.nsets=8 --mprofile=old "$FIRMWARE" </dev/null >/dev/null
	mprofiler --html "$REPORT" --compare old --source "$SRCDIR"
	start_browser "$BATS_FILE_TMPDIR"
}

teardown_file() {
	stop_browser
}

setup() {
	has_browser || skip "needs $BROWSER: tools/install-packages browser"
	cd "$BATS_TEST_TMPDIR" || return
}

# No test may have caused an error, a breach of the security policy or a request.
teardown() {
	has_browser || return 0
	! {
		texts '#fault'
		[[ $BROWSER != chromium ]] || { console_messages && requests | grep -v '^file:.*\.html'; }
	} | grep .
}

# tour [EXPRESSION [SELECTOR]]: the text of every view in turn, or the expression's value, after a
# click on whatever matches.
# shellcheck disable=SC2120 # run passes the arguments
tour() {
	in_page "(async () => {
		let found = '';

		for (const id of all('nav a').map(link => link.id)) {
			document.getElementById(id).click();
			all('${2:-nothing}').forEach(each => each.click());
			await drawn();
			found += (${1:-document.body.innerText}) + String.fromCharCode(10);
		}
		return found;
	})()"
}

# The number under a label of the summary.
tile() {
	texts '.tile > *' | grep -x -A 1 "$1" | tail -n 1 | tr -d ,
}

# value_in SELECTOR LABEL: of a legend or a chart's readout.
value_in() {
	texts "$1 > span" | sed -n "s/^$2 //p" | tr -d ,
}

# as_advised ARGUMENT...: runs the first command that the view gives, and prints its rows with |.
as_advised() {
	local advice

	advice=$(texts .command | head -n 1)
	{ [[ -e sim.mprofile ]] || cd "$BATS_FILE_TMPDIR" && eval "$advice --format csv ${*@Q}"; } |
		tail -n +2 | tr -d '\r' | tr , '|'
}

@test "the summary shows the totals of --stats" {
	visit "$REPORT"
	[[ $(tile Cycles) == $(jq .cycles "$STATS") ]]
	[[ $(tile Instructions) == $(jq .instructions "$STATS") ]]
	[[ $(tile Writes) == $(jq .writes "$STATS") ]]
	[[ $(tile 'D-cache misses') == $(jq .dmisses "$STATS") ]]
	diff <(jq -r '.causes | to_entries[] | select(.value > 0) | "\(.key) \(.value)"' "$STATS") \
		<(texts '#causes > span' | tr -d , | cut -d ' ' -f 1,3)
}

@test "every view has something to show, and every chart a table of its numbers" {
	visit "$REPORT"
	run -0 tour "document.body.innerText + all('.chart').map(chart => ' has numbers: ' +
		(all('#' + chart.id.replace(/chart$/, 'numbers-table') + ' tbody tr').length > 1))" \
		'.disclosure[aria-expanded=false]'
	[[ $output != *"nothing to show"* && $output != *"None were found"* ]]
	[[ $output != *undefined* && $output != *NaN* && $output == *"128 KiB RAM"* ]]
	[[ $output == *"has numbers: true"* && $output != *"has numbers: false"* ]]
	[[ $output == *"Ready and blocked time are not known"* ]]
}

@test "the page asks for nothing but itself, and its policy allows nothing more" {
	visit "$REPORT"
	[[ $BROWSER != chromium || $(requests) == file://*/firmware.html* ]]
	[[ $(in_page 'window.fetch("data:,").then(() => "allowed", () => "refused")') == refused ]]
	[[ $BROWSER != chromium || $(console_messages) == *"Content Security Policy"* ]]
}

@test "the address holds every choice, through the theme button, Back and a fresh visit" {
	visit "$REPORT" functions
	click 'th button' dmisses
	press '[id="functions.filter"]' s e n s o r
	chosen=$(rows_of functions)
	light=$(in_page 'getComputedStyle(document.body).backgroundColor')
	click '#theme'
	dark=$(in_page 'getComputedStyle(document.body).backgroundColor')
	[[ $dark != "$light" && $(rows_of functions) == "$chosen" && $chosen == sensor_read* ]]
	address=$(fragment)
	click 'td a' sensor_read
	go_back
	[[ $(rows_of functions) == "$chosen" ]]
	go_back
	go_back
	[[ $(rows_of functions) == sum_history* && $(fragment) == 'functions?functions.sort=-dmisses' ]]
	visit "$REPORT" "$address"
	[[ $(rows_of functions) == "$chosen" ]]
	[[ $(in_page 'getComputedStyle(document.body).backgroundColor') == "$dark" ]]
}

@test "an address that makes no sense breaks no view" {
	visit "$REPORT" 'nowhere?from=1e99&to=-4&task=nobody&low=0xffffffffff&high=x&flame.frame=99999&function=none&functions.sort=%&timeline.to=0&compare.by=x'
	run -0 tour
	[[ $output != *undefined* && $output != *NaN* && $output == *"none in the selection"* ]]
}

@test "a table sorts both ways, and its totals and shares follow the filter and the sort" {
	visit "$REPORT" functions
	press '[id="functions.sort:fetches"]' Enter
	rows_of functions | cut -d '|' -f 5 >descending
	sort -nr descending | diff - descending
	keys Enter # the heading has kept the focus
	rows_of functions | cut -d '|' -f 5 | tac | diff - descending
	visit "$REPORT" 'lines?lines.sort=-dmisses&lines.filter=SUM_HIST'
	read -r cycles dmisses < <(mprofiler -f "$RECORDING" --by function --where function==sum_history \
		--format json | jq -r '.totals | "\(.cycles) \(.dmisses)"')
	share=$(jq -r --argjson part "$dmisses" '1000 * $part / .dmisses | round / 10' "$STATS")
	[[ $(rows_of lines tfoot) == "total of matches||$cycles|"*"|$dmisses|$share"*% ]]
	[[ $(texts '#lines-table th:last-child') == '% dmisses' ]]
}

@test "a stretch and a task that are selected on the timeline narrow the other views" {
	visit "$REPORT" timeline
	point mouse canvas '' 400,500 down 600,500 up
	[[ $(fragment) == 'timeline?from='*'&to='* ]]
	press canvas Down Down Down Down Down Enter
	[[ $(fragment) == *'&task=analyser_stack' ]]
	click 'nav a' Functions
	[[ $(texts .command) == *"cycle>="*" && cycle<"*' && task=="analyser_stack"'* ]]
	diff <(rows_of functions | cut -d '|' -f 1,2,5 | grep -v '|0$' | sort) \
		<(as_advised --metrics cycles,fetches | sort)
	cycles=$(rows_of functions tfoot | cut -d '|' -f 2)
	((cycles > 0 && cycles < $(jq .cycles "$STATS") / 3))
	click 'nav a' Lines
	diff <(rows_of lines | cut -d '|' -f 1-3 | sort) <(as_advised --metrics cycles | sort)
	click 'nav a' Objects
	diff <(rows_of objects | cut -d '|' -f 1,2 | sort) <(as_advised --metrics accesses | sort)
	click 'nav a' 'Flame graph'
	[[ $(value_in .readout 'cycles, with callees') == "$cycles" ]]
	click 'nav a' Heap
	[[ $(texts .mark) == 'whole run' ]]
	click 'nav a' Summary
	[[ $(tile Cycles) == "$cycles" ]]
	click button 'Whole run'
	[[ $(tile Cycles) == $(jq .cycles "$STATS") ]]
}

@test "the timeline has every run of a handler, and zooms and selects by keys and by touch" {
	visit "$REPORT" 'timeline?handler=tick&timeline-numbers=open'
	[[ $(rows_of timeline-numbers | wc -l) == \
		$(mprofiler -f "$RECORDING" --interrupts --format json | jq '.rows[0].count') ]]
	visit "$REPORT" timeline
	press canvas + Down Right Shift+Right Shift+Right Enter
	[[ $(fragment) == 'timeline?timeline.from='*'&from='*'&to='* ]]
	visit "$REPORT" timeline
	point touch canvas '' 500,200 down 700,200 900,200 up
	[[ $(fragment) == 'timeline?from='*'&to='* ]]
}

@test "a zoomed heat map gives its totals and a command that counts the same" {
	visit "$REPORT" heat
	point mouse canvas '' 300,400 down 500,600 up
	[[ $(value_in '#extent' address) == "0x0100"*" – 0x0100"* && $(texts '#busiest a') == history ]]
	[[ $(as_advised --metrics reads,writes) == \
		"history|$(value_in '#extent' reads)|$(value_in '#extent' writes)" ]]
	point mouse canvas '' 500,500
	[[ $(texts '#tooltip strong') == history ]]
	click button Reset
	point mouse canvas '' 800,500 down 990,500 up # ends among the names
	read -r from _ to < <(value_in '#extent' cycles)
	((to == $(jq .cycles "$STATS") && from > to * 9 / 10))
}

@test "the heat map frames an object, paints each metric, and moves by keys at any zoom" {
	visit "$REPORT" objects
	click 'td a' history
	start=$(or1k-elf-nm "$FIRMWARE" | sed -n 's/ . history$//p')
	read -r low _ high < <(value_in '#extent' address)
	((low <= 0x$start && low > 0x$start - 64 && high - low < 17000))
	click button Reset
	[[ $(in_page "(async () => {
		const pictures = new Set();

		for (const each of all('[id^=\"heat.metric\"]')) {
			each.click();
			pictures.add(all('canvas')[0].toDataURL());
		}
		return pictures.size;
	})()") == 5 ]]
	press canvas + + + + + + + + + + + Right
	read -r from _ to < <(value_in '#extent' cycles)
	[[ $(value_in .readout cycles) == "$from – $to" ]]
	keys Right
	[[ $(value_in '#extent' cycles) == "$to – $((2 * to - from))" ]]
}

@test "the flame graph is to scale, zooms by click and key, and leads to the source" {
	visit "$REPORT" flame
	point touch canvas '' 100,900 down up
	[[ $(texts '.readout strong') == sum_history && $(fragment) == *flame.frame=* ]]
	press canvas Up Enter Down
	share=$(profiler -f "$RECORDING" --format json | jq '[.rows[] | {(.function): .inclusive_cycles}] |
		add | 100 * .sum_history / .trend_update | round')
	[[ $(in_page 'Math.round(100 * all(".cursor")[0].offsetWidth / all("canvas")[0].offsetWidth)') == "$share" ]]
	keys Tab Enter
	[[ $(texts .code) == *"+= history[age][bin];"* && $(texts .code) != *l.lwz* ]]
	click button 'with instructions'
	[[ $(texts .code) == *l.lwz* ]]
	press '[id="listings.filter"]' q u e u e
	[[ $(rows_of listings | cut -d '|' -f 1 | sort | xargs) == 'queue_put queue_take' ]]
}

@test "a line leads to itself, in the right one of two functions of one name" {
	for file in one two; do
		{
			echo 'static __attribute__((noipa)) void work(volatile int *count) {'
			seq -f "*count += %g; /* $file */" 150
			echo "} void $file(void) { int count = 0; work(&count); }"
		} >$file.c
	done
	printf '.org 0x100\nl.ori r1,r0,0x8000\nl.jal one\nl.nop\nl.jal two\nl.nop\nl.ori r3,r0,0\nl.nop 1\n' |
		assemble app.elf - -g -O1 one.c two.c
	sim -q --mprofile app.elf
	mprofiler --html page.html
	for file in one two; do
		visit page.html "lines?lines.filter=$file.c:140"
		click 'td a' $file.c:140
		[[ $(texts '.listing [aria-current] .code') == "*count += 139; /* $file */" ]]
		[[ $(texts h2) == *"$file.c:work" ]]
		[[ $(in_page 'all(".listing [aria-current] td").slice(0, 1).map(cell => cell ===
			document.elementFromPoint(...["x", "y"].map(axis => cell.getBoundingClientRect()[axis] + 4)))') == true ]]
	done
}

@test "the summary has the changes of --savings, each with its command" {
	visit "$REPORT"
	diff <(texts '#savings li > :not(strong)' | sed '/ cycles$/s/,//g') \
		<(mprofiler -f "$RECORDING" --savings --format json |
			jq -r '.savings[] | "\(.saving) cycles", .change, .command')
	[[ $(texts '#savings li') && $(texts '#savings + .notice') == *$'.\nThis run took interrupts'* ]]
}

@test "every command that the page gives reads the recording that it was made from" {
	sim -q -f "$FIRMWARE_BOARD" --max-cycles=200000 --mprofile="it's \$&" "$FIRMWARE" </dev/null &>/dev/null || (($? == 123))
	assemble more.elf "$DATA/markup.S"
	mprofiler -f "it's \$&" --image more.elf@0x40000000 --html page.html --source "$SRCDIR"
	visit page.html
	mapfile -t commands < <(tour "all('.command').map(e => e.textContent).join(String.fromCharCode(10))" | sort -u | grep .)
	((${#commands[@]} > 15))
	for advice in "${commands[@]}"; do
		[[ $advice == *' --image '*more.elf* ]]
		eval "$advice" >/dev/null
	done
}

@test "no dot of a cache's chart hides another, and the keys read each one's numbers" {
	visit "$REPORT" 'caches?caches.measure=misses&dcache-numbers=open'
	found=$(in_page "(() => {
		const chart = all('#dcache-chart')[0], dots = new Map();
		const press = key => chart.querySelector('canvas').dispatchEvent(new KeyboardEvent('keydown', {key}));

		for (const key of Array(5).fill(['Down', ...Array(9).fill('Left'), ...Array(9).fill('Right')]).flat()) {
			press('Arrow' + key);
			dots.set(chart.querySelector('.readout strong').textContent,
				chart.querySelector('.cursor').getBoundingClientRect());
		}
		const boxes = [...dots.values()];
		const hidden = boxes.filter(a => boxes.some(b => a !== b && Math.hypot(a.x - b.x, a.y - b.y) < a.width));

		return [boxes.length, hidden.length, [...dots.keys()].find(title => title.includes('recorded'))].join(' ');
	})()")
	[[ $found == "$(rows_of dcache-numbers | wc -l) 0 2 KiB, 2-way, 32-byte lines (recorded)" ]]
}

@test "the hierarchy shows what reached each level" {
	sim -q -f "$SRCDIR/testsuite/timing/litex-sdram.cfg" --max-cycles=300000 --mprofile \
		"$WORKLOADS/sort.or32" >/dev/null 2>&1 || (($? == 123))
	mprofiler --html page.html --source "$SRCDIR"
	visit page.html hierarchy
	levels=$(in_page 'all(".level").map(level => level.innerText.replace(/\s+|,/g, m => m === "," ? "" : " ")).join("\n")')
	read -r dmisses l2misses rowmisses < <(mprofiler --by kind --format json |
		jq -r '.totals | "\(.dmisses) \(.l2misses) \(.rowmisses)"')
	grep "^D-cache .* misses [0-9.]*% $dmisses " <<<"$levels"
	grep "^L2 cache .* misses $l2misses " <<<"$levels"
	grep "^SDRAM .* row misses $rowmisses " <<<"$levels"
	click 'nav a' Caches
	press '#l2-chart canvas' Right
	[[ $(value_in '#l2-chart .readout' misses) == [1-9]* ]]
}

@test "the memory map enlarges sections that are a sliver of their memory" {
	sim -q --max-cycles=1000 --mprofile "$WORKLOADS/sort.or32" &>/dev/null || (($? == 123))
	mprofiler --html page.html --source "$SRCDIR"
	visit page.html memory
	point mouse canvas '' 900,750 down up
	[[ $(texts '.readout strong') == .bss ]]
	(($(in_page 'all(".cursor")[0].offsetWidth') > 200))
}

@test "each core has a lane that narrows the views, and a falsely shared line shows its fields" {
	cores_guest app.elf patterns
	sim -q -f "$CORES/board.cfg" --cores=2 --mprofile --stats=stats.json app.elf </dev/null >/dev/null
	mprofiler --html page.html --source "$SRCDIR"
	visit page.html timeline
	press canvas Down Down Enter
	click 'nav a' Functions
	[[ $(texts .command) == *"'cpu==1'" ]]
	diff <(rows_of functions | cut -d '|' -f 1,2 | grep -v '|0$' | sort) <(as_advised --metrics cycles | sort)
	read -r line handovers < <(mprofiler --sharing=lines --format json |
		jq -r '.rows[] | select(.object == "settings") | "\(.cacheline) \(.handovers)"')
	click 'nav a' Sharing
	rows_of sharing_lines | grep "^$line|settings|false sharing|.*|$handovers|"
	click '#sharing_lines-table a' "$line"
	[[ $(texts '#verdict') == "$line: false sharing" ]]
	press canvas Down
	[[ $(texts '.readout strong') == settings.hot && $(value_in .readout 'bytes written') == 0-3 ]]
	keys Down
	[[ $(texts '.readout strong') == settings.limit && $(value_in .readout 'bytes read') == 4-7 ]]
	click 'nav a' Caches
	[[ $(texts main) == *"D-cache by size"*"Working set over time"* ]]
}

@test "two recordings stand side by side, with the numbers of --compare" {
	visit "$REPORT" compare
	[[ $(rows_of compared-machines) == *"cores|1|1"*"D-cache|512 B, 2-way"*"|2 KiB, 2-way"* ]]
	[[ $(rows_of compared-totals | head -n 1) == cycles\|*"|$(jq .cycles "$STATS")|-"* ]]
	diff <(rows_of changes | cut -d '|' -f 1-4 | tr -d + | sort) <(as_advised --metrics cycles | sort)
	click '.choices button' objects
	click '.choices button' dmisses
	diff <(rows_of changes | cut -d '|' -f 1-4 | tr -d + | sort) <(as_advised --metrics dmisses | sort)
}

@test "an RTOS's page tells what its tasks share, and that it left the caches off" {
	"$BATS_TEST_DIRNAME/rtos/build-kernel" app freertos inversion
	sim -q --mprofile --stats=stats.json app >/dev/null
	mprofiler --html page.html --source "$SRCDIR"
	visit page.html
	share=$(jq '100 * .causes.imiss / .cycles | floor' stats.json)
	texts 'main > .notice' | grep "^The I-cache never loaded a line.* $share\.[0-9]% of the run"
	click 'nav a' Sharing
	diff <(rows_of sharing_lines | cut -d '|' -f 1 | sort) \
		<(mprofiler --sharing=lines --top 0 --format json | jq -r '.rows[].cacheline' | sort)
	[[ $(rows_of sharing_lines) == *"|true sharing|"* ]]
	press canvas Down
	[[ $(texts .readout) == *"bytes read"* && $(texts .readout) != *undefined* ]]
	visit "$REPORT" tasks
	[[ $(texts .command) == *"mprofiler --sharing"* ]]
	click 'nav a' Summary
	[[ $(texts main) != *"never loaded"* ]]
}

@test "a stack's overflow and a kernel's waits are spelled out" {
	"$BATS_TEST_DIRNAME/rtos/build-kernel" app freertos inversion
	sim -q --mprofile app >/dev/null
	mprofiler --html page.html --source "$SRCDIR"
	visit page.html tasks
	read -r task cycle < <(mprofiler --tasks --format json | jq -r '.locks[0] | "\(.task) \(.wait_cycle)"')
	[[ $(rows_of locks | head -n 1) == "$task|"*"|$cycle" ]]
	click '#locks-table td a'
	[[ $(fragment) == 'timeline?timeline.'* ]]
	found=$(in_page "Array(12).fill(['Down', ...Array(9).fill('Left'), ...Array(9).fill('Right')]).flat().map(key => {
		all('canvas')[0].dispatchEvent(new KeyboardEvent('keydown', {key: 'Arrow' + key}));
		return all('.readout')[0].textContent;
	}).join()")
	[[ $found == *"longest wait of high"*"waited for spi_lock"* ]]
	assemble overflow.elf "$DATA/overflow.S"
	sim -q --mprofile overflow.elf
	mprofiler --html page.html
	visit page.html
	[[ $(texts 'main .danger') == 'The stack small overflowed by 8 bytes'* ]]
	click 'nav a' 'Tasks and stacks'
	[[ $(rows_of stacks) == *'|overflowed by 8|'* ]]
}

@test "at 390 pixels no view is wider than the screen, and the source has most of it" {
	visit_narrow "$REPORT" source
	(($(in_page 'all(".code")[0].offsetWidth') > 200))
	run -0 tour 'innerWidth + " " + (document.documentElement.scrollWidth <= document.documentElement.clientWidth)'
	[[ $(sort -u <<<"$output") == '390 true' ]]
}

@test "markup in symbols, source and file names stays text" {
	name='</script><b class="injected">"\,&lt;<!--'
	assemble plain.elf "$DATA/markup.S" -Wa,-g
	or1k-elf-objcopy --redefine-sym "work=f${name/=/ }" \
		--redefine-sym "counter=<svg>'"$'\xff' plain.elf '<i class=injected>.elf'
	sim -q --mprofile '<i class=injected>.elf'
	cp sim.mprofile '<i class=injected>'
	mprofiler --html page.html --source "$DATA" --compare '<i class=injected>'
	visit page.html
	run -0 tour "all('.injected, main b, main i, main svg').length ? 'INJECTED' : document.body.innerText" \
		'.disclosure[aria-expanded=false]'
	[[ $output == *"f${name/=/ }"* && $output == *"<svg>'�"* && $output != *INJECTED* ]]
	[[ $(texts h1) == '<i class=injected>.elf' ]]
	visit page.html functions
	click 'td a' "f${name/=/ }"
	visit page.html "$(fragment)"
	[[ $(texts .code) == *'/* </script><!-- <script><i class="injected">&amp; */'* ]]
	[[ $(as_advised) == *l.lwz* ]]
}

@test "counts past 2^32 are exact" {
	assemble sleeper.elf "$DATA/sleeper.S"
	sim -q --set pm.enabled=1 --mprofile --stats=stats.json sleeper.elf
	mprofiler --html page.html
	visit page.html
	cycles=$(jq .cycles stats.json)
	((cycles > 1 << 32))
	[[ $(tile Cycles) == "$cycles" ]]
	click 'nav a' Functions
	[[ $(rows_of functions tfoot) == "total|$cycles|"* ]]
}

# says TEXT SIM-ARGUMENT...: the page of that recording has the notice and the right totals.
says() {
	sim -q "${@:2}"
	mprofiler -f recording --html "${1// /_}.html"
	visit "${1// /_}.html"
	[[ $(texts .notice) == *"$1"* && $(tile Instructions) == 9 && $(tile Reads) == 1 ]] || return
	! { tour && texts '#fault'; } | grep 'undefined\|NaN\|has failed'
}

@test "a stripped, control-flow or classic recording gives what it can and says what is missing" {
	assemble whole.elf "$DATA/markup.S"
	or1k-elf-strip -o stripped.elf whole.elf
	says "no symbols" --mprofile=recording stripped.elf
	says "control flow only" --profile=recording whole.elf
	says "no time" --mprofile=recording --mprofile-format=classic whole.elf
}
