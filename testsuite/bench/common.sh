# shellcheck shell=bash
# Shared by the benchmark's scripts.
set -euo pipefail
export LC_ALL=C

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
testsuite=${here%/*}
: "${BUILD:?run this through make bench}" "${GUESTS:?}"
limit=(timeout --foreground --kill-after=5 1800)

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
