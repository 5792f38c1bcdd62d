#!/usr/bin/env bats
# The HTML report of the Linux boot is drawn, and has the commands' numbers despite its cuts.
load ../helpers
load ../system/browser

BROWSER=chromium
PAGE=$BATS_FILE_TMPDIR/page.html

setup_file() {
	has_browser || return 0
	cd "$BATS_FILE_TMPDIR" || return
	TEST_TIMEOUT=600 sim -q -f "$SRCDIR/testsuite/guests/linux.cfg" --timing=mor1kx --mprofile \
		"$GUESTS/vmlinux" </dev/null | grep -a 'init: ok'
	TEST_TIMEOUT=600 mprofiler --html "$PAGE"
	start_browser "$BATS_FILE_TMPDIR"
}

teardown_file() {
	stop_browser
}

setup() {
	has_browser || skip "needs $BROWSER: tools/install-packages browser"
	cd "$BATS_FILE_TMPDIR" || return
}

@test "the summary is drawn, with its heat map" {
	visit "$PAGE"
	(($(in_page 'all("#heat-chart canvas")[0].offsetHeight') > 200))
	[[ ! $(texts '#fault') ]]
}

@test "a function that costs little by itself is there, with its callees' cycles" {
	visit "$PAGE" 'functions?functions.filter=kernel_init'
	rows_of functions | cut -d '|' -f 1,2,4 | grep -x "$(profiler --format json |
		jq -r '.rows[] | select(.function == "kernel_init") | "kernel_init|\(.cycles)|\(.inclusive_cycles)"')"
}

@test "a process's objects, behind the MMU, are those of the command that the page gives" {
	visit "$PAGE" 'objects?task=init&handler=syscall&from=50000000&objects.rows=9999'
	diff <(rows_of objects | cut -d '|' -f 1,2 | sort) \
		<(eval "$(texts .command) --metrics accesses --format csv" | tail -n +2 | tr -d '\r' | tr , '|' | sort)
	(($(rows_of objects | wc -l) > 20))
}
