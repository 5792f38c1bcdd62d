#!/usr/bin/env bats
# Linux on a generated device tree, with its own 8250 and ethoc drivers connected to the host.
# shellcheck disable=SC2034,SC2154 # serve sets port, and finish reads pid
load ../helpers
load ../system/machine
load ../system/host

setup_file() {
	"$SRCDIR/testsuite/guests/make-initrd" "$GUESTS" "$SRCDIR/testsuite/guests/linux/connections.c" \
		"$BATS_FILE_TMPDIR/initrd"
}

setup() {
	need_library fdt
	cd "$BATS_TEST_TMPDIR" || return
	mkfifo keys
	exec 5<>keys
	touch console
	LINUX=('--uart=file:keys,console' --initrd="$BATS_FILE_TMPDIR/initrd"
		"$GUESTS/linux-devices/vmlinux")
}

teardown() {
	tail -n 20 console
	jobs -rp | xargs -r kill
}

@test "the kernel finds an unusual board, its command line and its initrd, and reads a 16450" {
	"$BUILD/sim" --timeout=60 -m 48M --set sim.clkcycle=25ns --set uart.baseaddr=0x90004000 --set uart.irq=9 \
		--set uart.16550=0 --set pic.edge_trigger=1 --append='earlycon answer=42' \
		--timing=off "${LINUX[@]}" 3>&- &
	pid=$!
	await grep -q 'init: type a line' console
	echo 'a line from the host' >&5
	finish
	grep 'Kernel command line: earlycon answer=42' console
	grep 'Memory: .*/49152K available' console
	grep '@40 MHz' console
	grep 'ttyS0 at MMIO 0x90004000 (irq = 9, .* is a 16450' console
	grep 'init: read a line from the host' console
	grep 'init: ok' console
}

@test "the kernel gets an address by DHCP, and TCP flows both ways through libslirp" {
	need_library slirp
	socat -d -d TCP-LISTEN:0,bind=127.0.0.1 PIPE 2>server.log 3>&- &
	await grep -q listening server.log
	echo 'typed ahead at a 16550' >&5
	serve forwarding --forward=0:7 --set ethernet.isolated=0 \
		--append="ip=dhcp -- $(sed -nE 's/.*listening.*:([0-9]+)$/\1/p' server.log)" "${LINUX[@]}" \
		--timing=mor1kx --stats=stats.json
	await grep -q 'init: listening' console
	seq 20000 >sent
	bounded socat -t 60 - "TCP:127.0.0.1:$port" <sent >returned
	cmp sent returned
	echo >&5
	finish
	grep 'my address is 10.0.2.15' console
	grep 'init: read typed ahead at a 16550' console
	grep 'init: the server echoed all' console
	holds stats.json '.dmisses > 0' # so the driver has kept DMA and the caches coherent
	grep 'init: ok' console
}
