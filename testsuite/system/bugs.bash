# Plants the bugs of testsuite/firmware/bugs, and compares sim's report with what each patch says.

BUGS=$SRCDIR/testsuite/firmware/bugs

# compile_firmware FILE...: with the flags of the firmware's Makefile, in the current folder.
compile_firmware() {
	# shellcheck disable=SC2046 # a list of flags
	or1k-elf-gcc $(sed -n 's/^flags = //p' Makefile) -c "$@"
}

# For setup_file: compiles the correct firmware once, so that a bug costs only the files it touches.
prepare_bugs() {
	mkdir "$BATS_FILE_TMPDIR/correct"
	cp "$SRCDIR"/testsuite/firmware/{*.[chS],*.ld,Makefile} "$BATS_FILE_TMPDIR/correct"
	(cd "$BATS_FILE_TMPDIR/correct" && compile_firmware ./*.[cS])
}

# plant NAME: builds NAME/firmware.or32.
plant() (
	cp -r "$BATS_FILE_TMPDIR/correct" "$1" && cd "$1" && patch -s -p1 <"$BUGS/$1.patch" || exit
	mapfile -t changed < <(sed -n 's|^+++ b/||p' "$BUGS/$1.patch")
	[[ ${changed[*]} == *.h* || ${changed[*]} == *.ld* ]] && changed=(./*.[cS])
	compile_firmware -w "${changed[@]}" &&
		or1k-elf-gcc -nostdlib -T link.ld -Wl,--no-warn-rwx-segments -o firmware.or32 ./*.o -lgcc
)

# names_marked_line STATS FILE...: the first finding's backtrace has the line that is marked BUG.
names_marked_line() {
	local marked
	marked=$(grep -Hn '/\* BUG \*/' "${@:2}" | cut -d: -f1,2)
	# shellcheck disable=SC2016 # jq's variables
	[[ -z $marked ]] || jq_strict --arg marked "${marked##*/}" \
		'any(.findings[0].backtrace[]; "\(.file):\(.line)" == $marked)' "$1"
}

# run_planted NAME STATUS [OPTION...]: plants the bug and runs it. Leaves NAME.json and NAME.err.
run_planted() {
	local status=0 text
	plant "$1"
	sim -q -f "$FIRMWARE_BOARD" --stats="$1.json" "${@:3}" "$1/firmware.or32" \
		</dev/null >/dev/null 2>"$1.err" || status=$?
	echo "$1: status $status" && cat "$1.err"
	((status == $2))
	while read -r text; do
		grep -qF -- "$text" "$1.err"
	done < <(sed -n 's/^Says: //p' "$BUGS/$1.patch")
}

# is_reported NAME STATUS [OPTION...]: the bug is the first finding.
is_reported() {
	run_planted "$@"
	[[ $(jq -r '.findings[0].name' "$1.json") == "$(sed -n 's/^Finding: //p' "$BUGS/$1.patch")" ]]
	names_marked_line "$1.json" "$1"/*.[chS]
}

# is_noted NAME STATUS [OPTION...]: the bug is the first note, with the line that is marked BUG.
is_noted() {
	local marked
	run_planted "$@"
	marked=$(grep -Hn '/\* BUG \*/' "$1"/*.[chS] | cut -d: -f1,2)
	[[ $(head -n 1 "$1.err") == "sim: note: $(sed -n 's/^Finding: //p' "$BUGS/$1.patch"): "* ]]
	grep -q " at ${marked##*/}$" "$1.err"
}
