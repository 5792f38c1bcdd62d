# shellcheck shell=bash
# Compares recordings of the parts of a run with that of the whole.

# tally RECORDING...: their sums of cycles by call stack, of calls by function, and of accesses by
# each of $TALLIED, as sorted lines of "NAME NUMBER".
tally() {
	local file keys

	for file; do
		profiler -f "$file" --export=folded
		profiler -f "$file" --format=json | jq -r '.rows[] | "calls:\(.function) \(.calls)"'
		for keys in ${TALLIED:-task,object,phase handler}; do
			mprofiler -f "$file" --by "$keys" --metrics accesses --format=json |
				jq -r '.rows[] | "\(del(.accesses) | tojson) \(.accesses)"'
		done
	done | awk '{ n = $NF; $NF = ""; sum[$0] += n } END { for (k in sum) if (sum[k]) print k sum[k] }' |
		sort
}

# cycles_of RECORDING: also checks that it is complete.
cycles_of() {
	profiler -f "$1" --format=json | jq_strict 'select(.complete).totals.cycles'
}

# parts_add_up COMMAND WHERE...: COMMAND runs sim with more arguments. For each WHERE, the parts
# before and after it must be all there is, and hold together what `whole` does.
parts_add_up() {
	local where

	[[ -e whole ]] || "$1" --mprofile=whole >whole.out
	[[ -e whole.tally ]] || tally whole >whole.tally
	for where in "${@:2}"; do
		echo "cut at $where"
		"$1" --mprofile=before --record-until="$where" | cmp - whole.out
		"$1" --mprofile=after --record-from="$where" | cmp - whole.out
		(($(cycles_of before) > 0 && $(cycles_of after) > 0))
		tally before after | diff whole.tally - | head -n 20 | { ! grep .; }
	done
}
