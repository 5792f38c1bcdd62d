#!/usr/bin/env bats
# Linux in its own configurations for QEMU's virt board and for LiteX, with BusyBox.
load ../helpers
load ../system/machine
load ../system/host

setup_file() {
	echo "file /virt-init $SRCDIR/testsuite/guests/linux/virt-init 755 0 0" |
		"$GUESTS/linux-devices/gen_init_cpio" -t 0 - | cat "$GUESTS/rootfs.cpio" - >"$BATS_FILE_TMPDIR/initrd"
}

setup() {
	need_library fdt
	cd "$BATS_TEST_TMPDIR" || return
	mkdir -p folder/many
	(cd folder/many && seq -f 'a-file-with-a-long-name-%g' 300 | xargs touch)
	seq 40000 >folder/big
	echo secret >outside
	ln -s "$PWD/outside" folder/outside
	truncate -s 2M disk
	KERNELS=$GUESTS/linux-boards INITRD=$BATS_FILE_TMPDIR/initrd
	VIRT=(-q --board=virt --disk=disk --share=folder --set virtio_rng.seed=1 --initrd="$INITRD" "$KERNELS/virt")
}

teardown() {
	tail -n 20 console
	jobs -rp | xargs -r kill
}

# Starts a server on loopback that sends back what it gets, and sets `port`.
start_echo() {
	need_library slirp
	socat -d -d -t 60 TCP-LISTEN:0,bind=127.0.0.1 EXEC:cat 2>server.log 3>&- &
	await grep -qs listening server.log
	port=$(sed -nE 's/.*listening.*:([0-9]+)$/\1/p' server.log)
}

# What virt-init leaves behind, on either simulator.
check_results() {
	grep 'init: ok' console
	grep 'init: 300 files' console
	grep "init: outside is ''" console
	grep -E 'init: entropy [0-9a-f]{32}' console
	grep 'init: the time is 2020-06-07' console
	cmp folder/big folder/moved/deep/copy
	[ "$(stat -c '%a %h' folder/hard) $(readlink folder/soft)" = '640 2 moved/deep/copy' ]
	[ "$(paste -s folder/lines) $(date -u -r folder/lines +%F)" = $'one\ttwo 2001-02-03' ]
	[ ! -e folder/many ]
	grep -aq '^39999$' disk
}

@test "on virt it uses a disk, a folder, the clock, entropy and TCP, reboots and powers off" {
	start_echo
	set -- "${VIRT[@]}" --net=slirp --set virtio_net.isolated=0 --append="rdinit=/virt-init port=$port"
	cp disk blank
	sim "$@" --record-input=input --stats=first.json --pcap=frames </dev/null >console
	check_results
	grep 'init: the time is 2000-01-01' console
	cmp folder/big folder/echoed
	[ "$(stat -c %s frames)" -gt $((2 * $(stat -c %s folder/big))) ]

	rm -r folder/*
	cp blank disk
	sim "$@" --replay-input=input --stats=again.json </dev/null | cmp - console
	holds again.json ".cycles == $(jq .cycles first.json)"
	[ -z "$(ls folder)" ]
}

@test "the same kernel and initrd do the same on QEMU" {
	command -v qemu-system-or1k || skip 'qemu-system-or1k is not installed'
	bounded qemu-system-or1k -M virt -nographic -nic none -kernel "$KERNELS/virt" -initrd "$INITRD" \
		-append rdinit=/virt-init -device virtio-rng-device \
		-drive if=none,id=d,format=raw,file=disk -device virtio-blk-device,drive=d \
		-fsdev local,id=f,path=folder,security_model=none -device virtio-9p-device,fsdev=f,mount_tag=host \
		</dev/null >console
	check_results
}

@test "reports follow the tasks of the SMP kernel through a reboot" {
	sim "${VIRT[@]}" --append=rdinit=/virt-init --mprofile </dev/null >console
	grep 'init: ok' console
	mprofiler --tasks --top=1000 >tasks
	grep mke2fs tasks
	grep poweroff tasks
	profiler --top=10000 --format=csv >functions
	grep virtqueue_add functions
}

@test "a panic is not hidden by the reboot that follows it" {
	run -121 sim "${VIRT[@]}" --append='rdinit=/bin/false panic=-1' </dev/null
	echo "$output" >console
	[ "$(grep -c 'Linux version' console)" = 1 ]
}

# litex_shell OPTION...: boots the LiteX kernel to its shell, which sends a file to the server.
litex_shell() {
	start_echo
	sim -q "$@" --initrd="$GUESTS/rootfs.cpio" --net=slirp --set liteeth.isolated=0 --expect='# ' \
		--send="ifconfig eth0 10.0.2.15; seq 5000 | nc 10.0.2.2 $port | md5sum; reboot -f\n" \
		--expect="$(seq 5000 | md5sum)" --expect='Linux version' --expect='# ' --send='exit\n' \
		"$KERNELS/litex" >console
	grep 'LiteX SoC Controller driver initialized' console
	grep 'System halted' console
}

@test "the LiteX kernel runs on the board of its own device tree" {
	litex_shell --board="$KERNELS/litex.dtb"
}

@test "the LiteX kernel runs on the board of a csr.json" {
	jq -n --argjson width 32 -f "$SRCDIR/testsuite/system/boards/litex.jq" | jq '
		.constants |= del(.config_cpu_variant_standard) + { "config_cpu_variant_linux+smp": null }
		| .memories.rom.base = 268435456 | .memories.sram.base = 536870912
		| .memories.main_ram += { base: 0, size: 67108864 }' >csr.json
	litex_shell --board=csr.json
}
