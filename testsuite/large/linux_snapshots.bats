# Linux, saved and restored at random points of its boot.
load ../helpers
load ../system/snapshots

@test "with the mor1kx model and input on the console, it ends as the straight run does" {
	seq 1500 >input
	TEST_TIMEOUT=600 resumes_alike 1 6 input -f "$SRCDIR/testsuite/guests/linux.cfg" \
		--timing=mor1kx "$GUESTS/vmlinux"
	grep -q 'init: ok' resumed.out
}
