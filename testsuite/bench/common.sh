# shellcheck shell=bash
# Shared by the benchmark's scripts.
set -euo pipefail
export LC_ALL=C

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
testsuite=${here%/*}
: "${BUILD:?run this through make bench}" "${GUESTS:?}"
limit=(timeout --foreground --kill-after=5 1800)
# shellcheck disable=SC2034 # for the scripts
real_programs="lua sqlite zlib zstd aes"

# The programs that the recipes in ../guests build, and the line with which each shows a good run.
declare -A checksum_lines=(
	[lua]="checksum 5391007f"
	[sqlite]="checksum 4820d02f"
	[zlib]="checksum c1821ec1"
	[zstd]="checksum ae060db1"
	[aes]="checksum d456d8a4"
	[linux]="init: checksum 123672b8"
	[userland]="bench: checksum cd2f6c6c"
)

die() {
	echo "bench: $1" >&2
	exit 1
}

# contains LIST WORD
contains() {
	[[ " $1 " == *" $2 "* ]]
}

# build FOLDER SCALE TARGET...: into obj/workloads/SCALE. Make cannot cope with a space in a path.
build() {
	make -s -C "$1" GUESTS="$GUESTS" SCALE="$2" "${@:3}" \
		OUT="$(realpath -m --relative-to="$1" "$BUILD/obj/workloads/$2")"
}

# checksum PROGRAM SCALE
checksum() {
	awk -v name="$1" -v scale="$2" '$1 == name && $2 == scale { print $3 }' \
		"$testsuite/workloads/expected.tsv" "$here/programs/expected.tsv"
}

is_guest() {
	[[ ${checksum_lines[$1]:-} ]]
}

build_guest() {
	case $1 in
	linux) "$testsuite/guests/build-linux" "$GUESTS" ;;
	userland) build_guest linux && "$testsuite/guests/build-userland" "$GUESTS" ;;
	*) "$testsuite/guests/build-programs" "$GUESTS" ;;
	esac
}

# guest_ran_well GUEST: judges the last run. Linux halts without an exit status.
guest_ran_well() {
	grep -q "^${checksum_lines[$1]}" output || return 1
	case $1 in
	linux) grep -q '^init: ok' output ;;
	userland) ;;
	*) ((status == 0)) ;;
	esac
}

enter_scratch_folder() {
	scratch=$(mktemp -d)
	trap 'rm -rf "$scratch"' EXIT
	cd "$scratch"
}

# timed COMMAND...: sets `microseconds` and `status`, and leaves the files output, errors and peak
# (in KiB). The command reads $input, or nothing.
# shellcheck disable=SC2034 # for the scripts
timed() {
	local start=${EPOCHREALTIME/./}

	status=0
	"${limit[@]}" time -q -f %M -o peak "$@" <"${input:-/dev/null}" >output 2>errors || status=$?
	microseconds=$((${EPOCHREALTIME/./} - start))
}

# timed_between FIRST LAST COMMAND...: for a command that does not end by itself. The clock runs
# from the line that matches FIRST, or from the start if that is empty, to one that matches LAST.
# shellcheck disable=SC2034 # for the scripts
timed_between() {
	local start=${EPOCHREALTIME/./} console process line

	exec {console}< <(exec "${limit[@]}" "${@:3}" <"${input:-/dev/null}" 2>errors)
	process=$!
	while IFS= read -r -u "$console" line; do
		[[ ! $1 || ! $line =~ $1 ]] || start=${EPOCHREALTIME/./}
		echo "$line"
		[[ ! $line =~ $2 ]] || break
	done >output
	microseconds=$((${EPOCHREALTIME/./} - start))
	kill "$process" 2>/dev/null || true
	wait "$process" || true
	exec {console}<&-
}

went_wrong() {
	tail -n 5 output errors >&2
	die "$1"
}
