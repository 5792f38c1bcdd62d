# Comparing a run that is saved and restored on its way with one that is not.

# counts FILE: the statistics that do not depend on the host.
counts() {
	jq -S 'del(.engine, .seconds, .mips)' "$1"
}

# resumes_alike SEED STOPS INPUT SIM-ARGUMENT...: saves at STOPS random instructions and goes on
# in a new process, with either engine if ENGINES names both. Output, statistics and the last
# snapshot must equal those of the straight run.
resumes_alike() {
	local seed=$1 stops=$2 input=$3 total at restore=() engines points status=0 expected=0
	read -ra engines <<<"${ENGINES:-translator}"
	sim -q --stats=straight.json --save=straight.snap "${@:4}" <"$input" >straight.out ||
		expected=$?
	total=$(jq .instructions straight.json)
	RANDOM=$seed
	for ((at = 0; at < stops; at++)); do
		echo $(((RANDOM << 15 | RANDOM) % (total - 1) + 1))
	done >stops # not a pipe, in whose subshell RANDOM would lose its seed
	mapfile -t points < <(sort -nu stops)
	: >resumed.out
	for at in "${points[@]}"; do
		status=0
		sim -q --max-instructions="$at" --engine="${engines[RANDOM % ${#engines[@]}]}" \
			"${restore[@]}" --save=resumed.snap "${@:4}" <"$input" >>resumed.out || status=$?
		((status == 123))
		restore=(--restore=resumed.snap)
	done
	status=0
	sim -q --stats=resumed.json "${restore[@]}" --save=resumed.snap "${@:4}" <"$input" \
		>>resumed.out || status=$?
	((status == expected))
	diff straight.out resumed.out
	diff <(counts straight.json) <(counts resumed.json)
	cmp straight.snap resumed.snap
}
