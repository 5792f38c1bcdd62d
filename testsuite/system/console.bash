# Drives the console. What it said is in $output.
# shellcheck disable=SC2154 # run sets output

# subject NAME GCC-ARGUMENT...: builds console/subject.c as NAME.elf.
subject() {
	or1k-elf-gcc -nostdlib -Wl,--section-start=.vectors=0,-Ttext=0x2000,--no-warn-rwx-segments \
		-o "$1.elf" "${@:2}" "$SRCDIR"/testsuite/system/console/{start.S,subject.c} -lgcc
}

# line_of WORD: the number of the line of subject.c that has this comment.
line_of() {
	grep -n "/\* $1 \*/" "$SRCDIR/testsuite/system/console/subject.c" | cut -d: -f1
}

# commands 'SIM-ARGUMENTS' COMMAND...: sends the commands through a pipe.
commands() {
	local arguments
	eval "arguments=($1)"
	run sim -q -i "${arguments[@]}" < <(printf '%s\n' "${@:2}")
	echo "$output"
}

# says PATTERN...: lines of the output match these extended expressions, in this order.
says() {
	local line
	while IFS= read -r line && (($#)); do
		if [[ $line != '(sim) '* && $line =~ $1 ]]; then
			shift
		fi
	done <<<"$output"
	(($# == 0)) || { echo "not said: $1" && false; }
}

# The numbers of the source lines that were shown.
lines_shown() {
	grep -oP '^\d+(?=\t)' <<<"$output" | xargs
}

# on_terminal SCRIPT SIM-ARGUMENT...: runs sim on a pseudo-terminal under this expect script, in
# which `see TEXT` waits for text. The status is sim's.
on_terminal() {
	cat >script.exp <<-END
		set timeout ${TEST_TIMEOUT:-120}
		proc see {text} { expect -ex \$text {} default { puts "not seen: \$text"; exit 99 } }
		spawn -noecho {*}\$argv
		$1
		expect eof {} timeout { exit 98 }
		exit [lindex [wait] 3]
	END
	TERM=vt100 INPUTRC=/dev/null expect -f script.exp -- "$BUILD/sim" --timeout=200 "${@:2}"
}
