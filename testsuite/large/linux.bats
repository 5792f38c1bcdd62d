#!/usr/bin/env bats
# Linux boots, and takes the same number of cycles however it is run.
load ../helpers

# boot NAME SIM-ARGUMENT...: leaves NAME.console and NAME.counts.
# A halt gives status 0 whatever came before, so the console tells whether all went well.
boot() {
	TEST_TIMEOUT=600 sim -f "$SRCDIR/testsuite/guests/linux.cfg" --stats="$1.json" "${@:2}" \
		"$GUESTS/vmlinux" </dev/null | tr -d '\r' >"$1.console"
	tail -n 5 "$1.console"
	grep -qx 'init: checksum 123672b8' "$1.console"
	grep -qx 'init: ok' "$1.console"
	jq_strict -c '{ cycles, instructions, reads, writes } | select(all(. > 0))' "$1.json" >"$1.counts"
}

boots_alike() {
	boot interpreted --timing="$1" --engine=interpreter
	boot translated --timing="$1" --engine=translator
	boot repeated --timing="$1" --engine=translator
	boot recorded --timing="$1" --engine=translator --mprofile
	for other in translated repeated recorded; do
		diff interpreted.counts "$other.counts"
		diff interpreted.console "$other.console"
	done
}

@test "mor1kx model: both engines, a second run and a recorded run agree" {
	boots_alike mor1kx
}

@test "flat model: both engines, a second run and a recorded run agree" {
	boots_alike flat
}

@test "timing off: both engines, a second run and a recorded run agree" {
	boots_alike off
}

@test "both engines record the same boot, and it holds every counted access" {
	boot interpreted --timing=mor1kx --engine=interpreter --mprofile=interpreted.mprofile
	boot translated --timing=mor1kx --engine=translator --mprofile=translated.mprofile
	diff interpreted.counts translated.counts
	mprofiler -a -f interpreted.mprofile >interpreted.rows
	mprofiler -a -f translated.mprofile >translated.rows
	cmp interpreted.rows translated.rows
	recorded=$(awk '{ total += $2 } END { printf "%.0f", total }' translated.rows)
	counted=$(jq .accesses translated.json)
	echo "recorded $recorded, counted $counted"
	((recorded == counted))
}

@test "signals, forks and page faults are taken for no clobbered register, race or unknown SPR" {
	run -0 --separate-stderr sim -q -f "$SRCDIR/testsuite/guests/linux.cfg" --timing=off \
		--check=register-clobbered,data-race,unknown-spr "$GUESTS/vmlinux" </dev/null
	# shellcheck disable=SC2154 # run sets stderr
	[[ $output == *'init: ok'* && -z $stderr ]]
}
