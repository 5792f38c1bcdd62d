#!/usr/bin/env bats
# mprofiler --html: the data in the page, and how the file is written. See also report_browser.bats.
# shellcheck disable=SC2016 # jq's variables
load ../helpers

DATA=$BATS_TEST_DIRNAME/report

# query FILTER: of page.html's data, where `rows(NAME)` gives objects and `run` the facts of the run.
query() {
	sed -n '/^<script id="data"/,/^<\/script>/p' page.html | sed '1d;$d' | jq -rc '
		def rows($name): .[$name] | [.columns[].name] as $names |
			[.rows[] | [$names, .] | transpose | map({(.[0]): .[1]}) | add];
		def sum($name; $column): .[$name] | ([.columns[].name] | index($column)) as $i |
			[.rows[][$i]] | add;
		def run: .run.facts | from_entries; '"$1"
}

record_small() {
	assemble small.elf "$DATA/markup.S" -Wa,-g
	sim -q --mprofile small.elf
}

@test "every part of the page adds up to --stats" {
	sim -q -f "$FIRMWARE_BOARD" --mprofile --stats=stats.json "$FIRMWARE" </dev/null >/dev/null
	run -0 mprofiler --html page.html --source "$SRCDIR"
	[[ -z $output ]]
	for table in functions lines tasks places; do
		diff <(jq -c '[.cycles, .fetches, .reads, .writes, .imisses, .dmisses]' stats.json) \
			<(query "[sum(\"$table\"; \"cycles\", \"fetches\", \"reads\", \"writes\",
				\"imisses\", \"dmisses\")]")
	done
	diff <(jq -c '[.fetches, .reads, .writes, .imisses + .dmisses]' stats.json) \
		<(query '[sum("heat"; "fetches", "reads", "writes", "misses")]')
	diff <(jq -c '[.reads, .writes]' stats.json) <(query '[sum("objects"; "reads", "writes")]')
	diff <(jq -c '[.cycles, .cycles, .cycles]' stats.json) \
		<(query '[rows("contexts")[0].cycles, sum("contexts"; "self"), sum("causes"; "cycles")]')
	[[ $(query 'rows("notes")[] | .view + ": " + .text') == "caches: Note that this run took"*took. ]]
	[[ $(query '.notes.rows | length') == 1 ]]
	mprofiler --interrupts=masked --format json |
		jq_strict --argjson page "$(query 'rows("masked")')" '[.rows[].cycles] == [$page[].cycles] and $page != []'
}

@test "a large run is cut to size, keeps its totals, and says what is left out" {
	assemble sprawl.elf "$DATA/sprawl.S"
	sim -q --mprofile --stats=stats.json sprawl.elf
	mprofiler --html page.html
	(($(stat -c %s page.html) < 6000000))
	[[ $(query '[(.functions | (.rows | length), .omitted), (.heat.rows | length <= 120000)]') == \
		'[2000,501,true]' ]]
	diff <(jq -c '[.cycles, .reads]' stats.json) <(query '[run.cycles, sum("heat"; "reads")]')
	[[ $(query '.notes.rows') == *"Of 2501 functions that ran, 100 "* ]]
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
