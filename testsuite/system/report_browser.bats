#!/usr/bin/env bats
# The page that mprofiler --html writes, as Chromium shows it.
load ../helpers
load browser

DATA=$BATS_TEST_DIRNAME/report
REPORT=$BATS_FILE_TMPDIR/firmware.html
STATS=$BATS_FILE_TMPDIR/stats.json

setup_file() {
	has_browser || return 0
	cd "$BATS_FILE_TMPDIR" || return
	sim -q -f "$FIRMWARE_BOARD" --mprofile --stats="$STATS" "$FIRMWARE" </dev/null >/dev/null
	mprofiler --html "$REPORT" --source "$SRCDIR"
	start_browser "$BATS_FILE_TMPDIR"
}

teardown_file() {
	stop_browser
}

setup() {
	has_browser || skip "needs chromium, chromedriver and curl: tools/install-packages browser"
	cd "$BATS_TEST_TMPDIR" || return
}

# No test may have caused an error, a breach of the security policy or a request.
teardown() {
	has_browser || return 0
	! { console_messages; requests | grep -v '^file:.*\.html'; } | grep .
}

# The text of every view in turn, with a line of its own for markup that has become an element.
tour() {
	in_page '[...document.querySelectorAll("nav a")].map(link => {
		history.replaceState(null, "", link.hash);
		showView();
		return document.querySelector(".injected") ? "INJECTED" : document.body.innerText;
	}).join("\n")'
}

# The number under a label of the summary.
tile() {
	texts '.tile > *' | grep -x -A 1 "$1" | tail -n 1 | tr -d ,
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

@test "every view has something to show, in light and dark" {
	visit "$REPORT"
	before=$(in_page 'getComputedStyle(document.body).backgroundColor')
	run -0 tour
	[[ $output != *"nothing to show"* && $output != *"None were found"* ]]
	[[ $output != *undefined* && $output != *NaN* && $output == *"128 KiB RAM"* ]]
	click '#theme'
	[[ $(in_page 'getComputedStyle(document.body).backgroundColor') != "$before" ]]
}

@test "the page asks for nothing but itself, and its policy allows nothing more" {
	cp "$REPORT" page.html
	visit page.html
	tour >/dev/null
	[[ $(requests) == file://*/page.html ]]
	[[ $(in_page 'fetch("data:,").then(() => "allowed", () => "refused")') == refused ]]
	[[ $(console_messages) == *"Content Security Policy"* ]]
}

@test "tables sort by numbers in both directions, and filter" {
	visit "$REPORT"
	click 'nav a' Functions
	click 'th button' dmisses
	[[ $(texts '#functions tbody td:first-child' | head -n 1) == sum_history ]]
	click 'th button' fetches
	texts '#functions tbody td:nth-child(4)' | tr -d , >descending
	sort -nr descending | diff - descending
	click 'th button' fetches
	texts '#functions tbody td:nth-child(4)' | tr -d , | tac | diff - descending
	press input SUM_HIST
	[[ $(texts '#functions tbody td:first-child') == sum_history ]]
}

@test "the heat map zooms by dragging, buttons and keys, and names what is under the pointer" {
	visit "$REPORT" heat
	whole=$(texts '#extent')
	[[ $whole == "0x00000100 – 0x9000000f, 0 – "* ]]
	mouse canvas -100,-20 down 0,20 up
	zoomed=$(texts '#extent')
	[[ $zoomed == "0x0100"*" – 0x0100"*" ms – "* ]]
	mouse canvas 0,0
	[[ $(texts '#tooltip strong') == history ]]
	press canvas $'\xee\x80\x94' # WebDriver's right arrow
	moved=$(texts '#extent')
	[[ $moved != "$zoomed" && ${moved%%,*} == "${zoomed%%,*}" ]]
	click button Reset
	[[ $(texts '#extent') == "$whole" ]]
	click button 'Zoom in'
	[[ $(texts '#extent') != "$whole" ]]
	click button 'Zoom out'
	[[ $(texts '#extent') == "$whole" ]]
}

@test "the heat map paints the chosen metric" {
	visit "$REPORT" heat
	for metric in all fetches reads writes misses; do
		click button $metric
		in_page 'document.querySelector("canvas").toDataURL()' | cksum
	done >pictures
	[[ $(sort -u pictures | wc -l) == 5 ]]
}

# The width of a function's frame, in percent.
frame_width() {
	in_page '[...document.querySelectorAll(".frame")].filter(e => e.textContent === arguments[0])
		.reduce((sum, e) => sum + Math.round(parseFloat(e.style.width)), 0)' "$1"
}

@test "the flame graph is to scale, and zooms in and out by clicks" {
	visit "$REPORT" flame
	share=$(mprofiler -f "$BATS_FILE_TMPDIR/sim.mprofile" --by function --format json |
		jq '100 * (.rows[] | select(.function == "sum_history").cycles) / .totals.cycles | round')
	[[ $(frame_width sum_history) == "$share" ]]
	click .frame sum_history
	[[ $(frame_width sum_history) == 100 && $(texts .frame.above) == "(all)"*trend_update ]]
	click .frame '(all)'
	[[ $(frame_width sum_history) == "$share" ]]
}

@test "a function's name leads to its annotated source" {
	visit "$REPORT" functions
	click 'td a' sum_history
	[[ $(texts .code) == *"+= history[age][bin];"* && $(texts .code) != *l.lwz* ]]
	click button 'with instructions'
	[[ $(texts .code) == *l.lwz* ]]
}

@test "the miss-rate curves mark the recorded cache" {
	visit "$REPORT" caches
	[[ $(texts '#dcache + .hint') == *"2 KiB, 2-way, 32-byte lines"* ]]
	[[ $(in_page 'document.querySelectorAll("#dcache .marked").length') == 1 ]]
	click '.card:has(#dcache) button' '16 B lines'
	[[ $(in_page 'document.querySelectorAll("#dcache .marked").length') == 0 ]]
}

@test "markup in symbols, source and file names stays text" {
	name='</script><b class="injected">"\,&lt;<!--'
	assemble plain.elf "$DATA/markup.S" -Wa,-g
	or1k-elf-objcopy --redefine-sym "work=f${name/=/ }" \
		--redefine-sym "counter=<svg>'"$'\xff' plain.elf '<i class=injected>.elf'
	sim -q --mprofile '<i class=injected>.elf'
	mprofiler --html page.html --source "$DATA"
	visit page.html
	run -0 tour
	[[ $output == *"f${name/=/ }"* && $output == *"<svg>'�"* && $output != *INJECTED* ]]
	[[ $(texts h1) == '<i class=injected>.elf' ]]
	visit page.html functions
	click 'td a' "f${name/=/ }"
	[[ $(texts .code) == *'/* </script><!-- <script><i class="injected">&amp; */'* ]]
	[[ $(in_page 'document.querySelectorAll("main b, main i, main svg").length') == 0 ]]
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
	[[ $(texts '#functions tfoot td:nth-child(2)' | tr -d ,) == "$cycles" ]]
}

# says TEXT SIM-ARGUMENT...: the page of that recording has the notice and the right totals.
says() {
	sim -q "${@:2}"
	mprofiler -f recording --html "${1// /_}.html"
	visit "${1// /_}.html"
	[[ $(texts .notice) == *"$1"* && $(tile Instructions) == 9 && $(tile Reads) == 1 ]] || return
	! tour | grep 'undefined\|NaN'
}

@test "a stripped, control-flow or classic recording gives what it can and says what is missing" {
	assemble whole.elf "$DATA/markup.S"
	or1k-elf-strip -o stripped.elf whole.elf
	says "no symbols" --mprofile=recording stripped.elf
	says "control flow only" --profile=recording whole.elf
	says "no time" --mprofile=recording --mprofile-format=classic whole.elf
}
