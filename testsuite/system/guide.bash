# Runs a page of doc/guide, for tests of what it says about its commands' output.

# run_guide NAME: writes the page as it comes out to the file `page`. Fails if a command fails or warns.
run_guide() {
	cd "$BATS_FILE_TMPDIR" || return
	"$SRCDIR/testsuite/run-examples" "$SRCDIR/doc/guide/$1.md" >page
	grep -E '^(\[status|(sim|m?profiler): |.*warning: )' page | diff /dev/null -
}

# output_of TEXT: what the commands that contain TEXT printed.
output_of() {
	awk -v text="$1" '/^(\$ |```)/ { on = index($0, text); next } on' page
}

# claim TEXT AWK-CONDITION: some line of that output meets the condition.
claim() {
	output_of "$1" | awk "{ print } $2 { found = 1 } END { exit !found }"
}
