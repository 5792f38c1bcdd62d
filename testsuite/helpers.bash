# Loaded by every .bats file. `make check` sets BUILD; bats run by hand finds it here.
bats_require_minimum_version 1.5.0

SRCDIR=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
if [[ -z ${BUILD:-} ]]; then
	BUILD=$SRCDIR
	[[ -e $SRCDIR/config.status ]] || BUILD=$SRCDIR/build
fi
WORKLOADS=$BUILD/obj/workloads/small
FIRMWARE=$BUILD/obj/firmware/firmware.or32
FIRMWARE_BOARD=$SRCDIR/testsuite/firmware/board.cfg
GUESTS=${GUESTS:-${XDG_CACHE_HOME:-$HOME/.cache}/orrery/guests}
export SRCDIR BUILD WORKLOADS FIRMWARE FIRMWARE_BOARD GUESTS

# A log makes sim step every instruction. The engines share the timing memo, so they cannot check it
# against each other.
# shellcheck disable=SC2034 # the tests use it
STEPPED=(--set=sim.exe_bin_insn_log=1 --set=sim.exe_bin_insn_log_file=/dev/null)

# Runs a command, but never for longer than TEST_TIMEOUT seconds.
bounded() {
	timeout --foreground --kill-after=5 "${TEST_TIMEOUT:-120}" "$@"
}

# A pipeline, a substitution or `!` hides a program's status, so a crash signals the test's shell.
trap 'echo "a program under test crashed" && exit 1' USR2

# run_built PROGRAM ARGUMENT...: SIGILL, SIGABRT, SIGBUS, SIGFPE and SIGSEGV fail the test.
run_built() {
	local status=0

	bounded "$BUILD/$1" "${@:2}" || status=$?
	case $status in 132 | 134 | 135 | 136 | 139) kill -USR2 $$ ;; esac
	return "$status"
}

sim() {
	run_built sim "$@"
}

mprofiler() {
	run_built mprofiler "$@"
}

profiler() {
	run_built profiler "$@"
}

# jq_strict ARGUMENT...: jq's --exit-status, but empty input fails too, which jq 1.6 lets pass.
jq_strict() {
	local result status=0

	result=$(jq --exit-status "$@") || status=$?
	printf '%s\n' "$result"
	[[ $status == 0 && -n $result ]]
}

# assemble OUT.elf [SOURCE [GCC-ARGUMENT...]]: preprocesses, assembles and links at address 0.
# The program starts at `.org 0x100`. SOURCE is standard input if absent or "-".
assemble() {
	or1k-elf-gcc -nostdlib -Wl,-Ttext=0,-e,0x100,--no-warn-rwx-segments \
		-I"$BATS_TEST_DIRNAME" -o "$1" -x assembler-with-cpp "${2:--}" -x none "${@:3}"
}

# refuses TEXT COMMAND...: the command ends with status 125 and one line that contains TEXT.
# shellcheck disable=SC2154 # run sets status, stderr and stderr_lines
refuses() {
	run --separate-stderr "${@:2}"
	echo "status $status: $stderr"
	[[ $status == 125 && ${#stderr_lines[@]} == 1 && $stderr == *"$1"* ]]
}

# reconciles STATS: the rows of mprofiler's JSON, on standard input, add up to sim's counters.
reconciles() {
	jq -en --slurpfile stats "$1" '
		input.rows as $rows | $stats[0] |
		{accesses, reads, writes, fetches, cycles, imisses, dmisses, itlbmisses, dtlbmisses,
			mispredictions, tlbmisses: (.itlbmisses + .dtlbmisses)} + .causes |
		all(to_entries[]; .key as $metric | .value == ([$rows[][$metric]] | add))'
}

# Ends a test as skipped unless the guests are the very ones whose figures the manual quotes.
needs_the_manuals_compiler() {
	[[ $(or1k-elf-gcc -dumpfullversion) == 12.2.0 ]] ||
		skip "the examples ran, but the manual's figures are those of or1k-elf-gcc 12.2.0"
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}
