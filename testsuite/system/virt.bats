# QEMU's virt board: powering off and rebooting, the real-time clock, and virtio from outside.
# shellcheck disable=SC2154 # run sets stderr
load ../helpers
load machine
load host
load boards

TEST=0x96000000 RTC=0x96005000

setup() {
	need_library fdt
	cd "$BATS_TEST_TMPDIR" || return
}

qemu() {
	bounded qemu-system-or1k -M virt -nographic -nic none "$@" </dev/null
}

# driver: builds driver.elf, and gives it a disk that begins with "@" and an empty folder.
driver() {
	or1k-elf-gcc -O1 -g -ffreestanding -nostdlib -Wl,--section-start=.vectors=0,-Ttext=0x2000,-e,_start \
		-Wl,--no-warn-rwx-segments "$SRCDIR/testsuite/system/boards/virtio.c" -o driver.elf
	mkdir -p folder
	printf '%-1024s' @ >disk
	DRIVEN=(-q --board=virt --disk=disk --share=folder driver.elf)
}

# rebooter ADDRESS VALUE: builds p.elf, which counts its starts in RAM that it does not load. Each time it
# reports its data, its .bss, TTMR and the UART's scratch register, and changes them. The third start exits.
rebooter() {
	prober p 'get32 word' 'get32 zero' 'l.mfspr r3, r0, 0x5000' 'l.nop 2' 'get8 0x90000007' \
		'put32 word, 1' 'put32 zero, 2' 'li r3, 0x60001000' 'l.mtspr r0, r3, 0x5000' 'put8 0x90000007, 3' \
		'put8 0x90000000, 10' 'get32 0x100000' 'l.addi r3, r3, 1' 'l.sw 0(r4), r3' 'l.sfeqi r3, 3' 'l.bf 1f' l.nop \
		"put32 $1, $2" 'l.nop 1' '.data' 'word: .long 7' '.bss' 'zero: .space 4' '.text' '1:'
}

@test "the test device powers off and exits as QEMU's does" {
	local value
	for value in 0x5555:0 0x70005555:0 0x2a3333:42 0x3333:0; do
		prober p "put32 $TEST, ${value%:*}" '1: l.j 1b' l.nop
		run -"${value#*:}" sim -q --board=virt p.elf
		[ -z "$output" ]
	done
	prober p "put32 $TEST, 0x1003333"
	run -1 sim -q --board=virt p.elf
	prober p "put32 $TEST, 0x1234"
	run -122 sim -q --board=virt --check=device p.elf
}

@test "a reboot resets the processor and the devices and loads the program, but keeps RAM" {
	local engine
	rebooter $TEST 0x7777
	for engine in translator interpreter; do
		[ "$(reported --board=virt --engine=$engine --stats=$engine.json --mprofile=$engine.mprofile --check=stack,code,uart p.elf)" = \
			'7 0 0 0 0 7 0 0 0 1 7 0 0 0 2' ]
		mprofiler -f $engine.mprofile 0x100 0x1100 >$engine.txt
	done
	cmp translator.txt interpreter.txt
	grep -E '^00000100: .* 3 F' translator.txt
	[ "$(jq .cycles translator.json)" = "$(jq .cycles interpreter.json)" ]
	[ "$(sim -q --board=virt p.elf | grep -c '^$')" = 3 ]
}

@test "LiteX's controller reboots likewise" {
	rebooter 0xe0000000 1
	[ "$(reported --set litex_ctrl.baseaddr=0xe0000000 p.elf)" = '7 0 0 0 0 7 0 0 0 1 7 0 0 0 2' ]
}

@test "reboots are limited, also across a snapshot" {
	rebooter $TEST 0x7777
	run -123 sim -q --board=virt --set sim.max_reboots=1 --stats=s.json p.elf
	[[ $output == *sim.max_reboots* ]]
	holds s.json '.ending == "reboot-limit"'
	run -0 sim -q --board=virt --set sim.max_reboots=0 --stats=s.json p.elf
	holds s.json '.ending == "reboot"'
	prober p "put32 $TEST, 0x7777"
	run -123 sim -q --board=virt --stats=whole.json p.elf
	run -123 sim -q --board=virt --max-instructions=100 --save=snapshot p.elf
	run -123 sim -q --board=virt --restore=snapshot --stats=s.json p.elf
	holds whole.json '.instructions == 101 * 7'
	holds s.json ".cycles == $(jq .cycles whole.json)"
}

@test "a run goes backwards through a reboot" {
	rebooter $TEST 0x7777
	run -0 sim -q --board=virt -i p.elf <<-'END'
		step 41
		x word
		step 45
		reverse-step 45
		x word
		continue
	END
	[ "$(grep -c '<word>:.0x00000001' <<<"$output")" = 2 ]
	[ "$(grep -c 'report(0x00000007)' <<<"$output")" = 3 ]
}

@test "the clock starts at a fixed time, runs in simulated time and outlasts a reboot" {
	# 5 s are 0x12a05f200 ns, and the registers are little-endian.
	prober p "get32 $RTC+4" "get32 $RTC" "get32 $RTC+4"
	[[ $(reported --board=virt --set goldfish_rtc.time=5 p.elf) == '0 '*'52a 1000000' ]]
	[ "$(reported --board=virt p.elf)" = "$(reported --board=virt p.elf)" ]
	prober p "get32 $RTC" "get32 $RTC+4" 'l.sfeqi r3, 0' 'l.bnf 1f' l.nop "put32 $RTC+4, 0x09000000" \
		"put32 $TEST, 0x7777" 1:
	[[ $(reported --board=virt --set goldfish_rtc.time=0 p.elf) == *' 0 '*' 9000000' ]]
}

@test "the alarm interrupts on time, and polling the clock is no hang" {
	# The alarm is at 2^32 ns, which is cycle 85,899,346.
	prober p "put32 $RTC+0x10, 0x01000000" "put32 $RTC+0xc, 0x01000000" "put32 $RTC+8, 0" "get32 $RTC+0x18" \
		"1: l.lwz r3, 0(r4)" 'l.sfnei r3, 0' 'l.bf 1b' l.nop 'l.mfspr r3, r0, 0x4802' 'l.nop 2' \
		"put32 $RTC+0x1c, 0" 'l.mfspr r3, r0, 0x4802' 'l.nop 2'
	[ "$(reported --board=virt --set goldfish_rtc.time=0 --stats=s.json p.elf)" = '1000000 8 0' ]
	holds s.json '.cycles > 85899346 and .cycles < 85899400'
	prober p "li r4, $RTC" '1: l.lwz r3, 0(r4)' 'l.andi r3, r3, 0x10' 'l.sfeqi r3, 0' 'l.bf 1b' l.nop
	sim -q --board=virt --set goldfish_rtc.time=0 --stats=s.json p.elf
	holds s.json '.cycles > 5368709 and .cycles < 5368800'
}

@test "the host's time comes only when asked for, and is replayed" {
	local first high
	prober p "get32 $RTC" "get32 $RTC+4"
	first=$(reported --board=virt --set goldfish_rtc.host_time=1 --record-input=log p.elf)
	high=$(printf %08x "0x${first#* }" | sed -E 's/(..)(..)(..)(..)/0x\4\3\2\1/')
	(($(date +%s%N) / 2 ** 32 - high < 10 && $(date +%s%N) / 2 ** 32 >= high))
	[ "$(reported --board=virt --set goldfish_rtc.host_time=1 --replay-input=log p.elf)" = "$first" ]
	[ "$(reported --board=virt --set goldfish_rtc.host_time=1 p.elf)" != "$first" ]
}

@test "devices take the slots from the last, and empty ones answer as QEMU's do" {
	driver
	prober p 'get32 0x97000000' 'get32 0x97000004' 'get32 0x97000008' 'get32 0x9700000c' 'get8 0x97000000' \
		'get32 0x97007008' 'get32 0x97006008' 'get32 0x97005008' 'get32 0x97001008'
	set -- --board=virt --disk=disk --share=folder --net=none --set virtio_rng.baseaddr=0x97001000
	[ "$(reported "$@" p.elf)" = '76697274 2000000 0 51454d55 76 2000000 9000000 1000000 4000000' ]
	sim "$@" --dump-config >board.cfg
	[ "$(reported -f board.cfg p.elf)" = "$(reported "$@" p.elf)" ]
	refuses 'no empty virtio slot' sim --disk=disk p.elf
	refuses 'missing' sim --board=virt --disk=missing p.elf
	refuses 'cannot use the folder disk' sim --board=virt --share=disk p.elf
}

@test "a driver reads and writes a disk and a folder, as it does on QEMU" {
	driver
	run -65 sim "${DRIVEN[@]}" --check --suppress=bss-not-cleared --log-devices=accesses
	run -66 sim "${DRIVEN[@]}" --timing=mor1kx --set dc.enabled=1 --set dc.nsets=256
	grep -q ' virtio_blk.QUEUE_NOTIFY ' accesses
	command -v qemu-system-or1k || skip 'qemu-system-or1k is not installed'
	run -67 qemu -kernel driver.elf -drive if=none,id=d,format=raw,file=disk -device virtio-blk-device,drive=d \
		-fsdev local,id=f,path=folder,security_model=none -device virtio-9p-device,fsdev=f,mount_tag=host
	[ "$(head -c 1 disk) $(<folder/log)" = 'C ABC' ]
}

@test "neither a replay nor running backwards writes to the folder again" {
	driver
	run -65 sim "${DRIVEN[@]}" --set virtio_blk.write_back=0 --record-input=input
	run -65 sim "${DRIVEN[@]}" --set virtio_blk.write_back=0 --replay-input=input
	[ "$(head -c 1 disk) $(<folder/log)" = '@ A' ]
	run -65 sim "${DRIVEN[@]}" -i <<-'END'
		break leave
		continue
		delete
		reverse-continue
		continue
		continue
	END
	[ "$(head -c 1 disk) $(<folder/log)" = 'A AA' ]
}

@test "a tree like QEMU's gives the same devices" {
	sim --board=virt --dump-dtb=own.dtb
	fdtput -t s own.dtb /test@96000000 compatible syscon
	run -0 sim --board=own.dtb --dump-config
	[[ $output == *'section sifive_test'*'section goldfish_rtc'* && $output != *'without a model'* ]]
	[ "$(grep -c 'section virtio_slot' <<<"$output")" = 8 ]
	fdtput own.dtb /poweroff value 1
	run -0 sim --board=own.dtb --dump-config
	[[ $output != *sifive_test* ]]
}
