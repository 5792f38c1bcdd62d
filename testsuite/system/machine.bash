# Small guests and checks for the tests of sim's command line, configuration and devices.

# guest NAME INSTRUCTION...: builds NAME.elf, whose first instruction is at the reset vector.
guest() {
	printf '%s\n' '.org 0x100' "${@:2}" | assemble "$1.elf"
}

# exits.elf ends silently with status 0.
exiting_guest() {
	guest exits 'l.nop 12'
}

# busy.elf prints a line, then counts for ever. It does so in the MAC unit, where sim does not
# take it for idle and say so.
busy_guest() {
	guest busy 'l.ori r3, r0, 10' 'l.nop 4' '1: l.j 1b' 'l.mac r3, r3'
}

# holds FILE FILTER: the jq filter is true of the statistics in FILE.
holds() {
	jq_strict "$2" "$1" >/dev/null || { cat "$1" && false; }
}

# await COMMAND...: waits up to 20 seconds for the command to succeed.
await() {
	local tries
	for ((tries = 0; tries < 1000; tries++)); do
		"$@" && return
		sleep 0.02
	done
	false
}

# start ARGUMENT...: runs sim in the background into out and err, and waits for its first output.
# Signal it with `kill "$pid"`; `finish` waits for it and sets `status`.
start() {
	rm -f out
	"$BUILD/sim" --timeout=60 "$@" >out 2>err 3>&- &
	pid=$!
	await test -s out
}

# shellcheck disable=SC2034 # the tests read status
finish() {
	status=0
	wait "$pid" || status=$?
}

# build_shell OUT.elf GCC-ARGUMENT...: the polled shell of testsuite/guests/hangs.
build_shell() {
	assemble "$1" "$SRCDIR/testsuite/guests/hangs/boot.S" "$SRCDIR/testsuite/guests/hangs/shell.c" \
		-g -Wa,-g -ffreestanding "${@:2}"
}
