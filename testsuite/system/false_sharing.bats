# Runs the commands of doc/guide/false-sharing.md, and checks what it says of their output.
# shellcheck disable=SC2016 # awk's fields
load ../helpers
load guide

setup_file() {
	run_guide false-sharing
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

@test "the guide finds the falsely shared line, and who uses its bytes" {
	claim --sharing=lines 'NR == 4 && $2 == "false" && $4 == "0,1,2,3" && $8 > 3000 && $NF == "tallies"'
	claim --sharing=lines '$2 == "true" && $NF == "started"'
	claim --sharing=fields '$2 == 24 && $4 == 3 && $7 == 1024 && $NF == "tallies[].sum"'
}

@test "padding keeps the sum, ends the false sharing and saves cycles on every core" {
	[[ $(output_of 'sim -q' | grep -c '^sum ') == 2 && $(output_of 'sim -q' | sort -u | wc -l) == 1 ]]
	claim --sharing=objects '$1 == "tallies" && $2 == "true" && $8 < 10'
	for row in 0 1 2 3 total; do
		claim --compare "\$1 == \"$row\" && \$5 < -20"
	done
}
