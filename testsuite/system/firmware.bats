# The example firmware, on which other tests rely.
load ../helpers

@test "the firmware prints the same, whatever the timing, the caches and the first contents of RAM" {
	sim -q -f "$FIRMWARE_BOARD" "$FIRMWARE" </dev/null >expected
	[[ $(tail -n 1 expected) == "checksum 5eb19590" ]]
	for change in cpu.timing=flat cpu.timing=off ic.enabled=0 dc.enabled=0 memory.random_seed=7; do
		sim -q -f "$FIRMWARE_BOARD" --set "$change" "$FIRMWARE" </dev/null | diff expected -
	done
}

@test "the firmware's console answers" {
	echo '?t' >input
	run -0 sim -q -f "$FIRMWARE_BOARD" "$FIRMWARE" <input
	[[ $output == *"h: heap"*"console is ready"*"checksum 5eb19590" ]]
}
