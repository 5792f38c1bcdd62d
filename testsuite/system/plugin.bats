# Devices that are loaded from a shared object.
# shellcheck disable=SC2154 # run sets stderr
load ../helpers
load machine
load boards

R=0x40000000

# plugin [SED-SCRIPT]: crc.so is the example, so edited, and b.cfg a board that has it.
plugin() {
	sed "${1:-}" "$SRCDIR/testsuite/examples/crc_device.c" >crc.c
	cc -shared -fPIC -I"$SRCDIR/peripheral/plugin" crc.c -o crc.so
	cat >b.cfg <<-EOF
		section memory size = 64K end
		section pic enabled = 1 edge_trigger = 0 end
		section plugin library = crc.so baseaddr = $R irq = 5 argument = "no key" end
	EOF
}

# crc.elf reports PICSR, the CRC of "123456789" and PICSR again.
crc_guest() {
	prober crc "put32 $R, text" "put32 $R+4, 9" "$@" 'waits: l.lwz r3, 8-4(r4)' 'l.sfnei r3, 2' \
		'l.bf waits' l.nop 'l.mfspr r3, r0, 0x4802' 'l.nop 2' "get32 $R+12" 'l.mfspr r3, r0, 0x4802' \
		'done: l.nop 2' '.data' 'text: .ascii "123456789"' '.text'
}

@test "a plugin does DMA and interrupts, under its own names in logs and reports" {
	plugin
	crc_guest
	[ "$(reported -f b.cfg --mprofile --check --log-devices=log crc.elf)" = '20 cbf43926 0' ]
	grep -q ' crc.RESULT ' log
	mprofiler --by object --format json | jq_strict 'any(.rows[]; .object == "crc.STATUS")'
	mprofiler --dma | grep crc
	sim -f b.cfg --dump-dtb=tree
	[ "$(fdtget tree /device@40000000 compatible)" = example,crc ]
}

@test "a plugin's complaint is a finding of --check" {
	plugin
	crc_guest 'l.sw 0(r4), r0'
	run -122 sim -q -f b.cfg --check crc.elf
	[[ $output == *'error: device'*'while it was busy'* ]]
}

@test "a plugin is saved in the middle of its work, runs backwards, and is not disturbed by a look" {
	plugin
	crc_guest
	run -123 sim -q -f b.cfg --max-instructions=13 --save=s crc.elf
	[ "$(reported -f b.cfg --restore=s crc.elf)" = '20 cbf43926 0' ]
	run -0 sim -q -f b.cfg -i crc.elf <<-EOF
		break *done
		continue
		print/x crc.RESULT
		break *waits
		reverse-continue
		reverse-stepi 5
		reverse-stepi 9
		print/x crc.RESULT
	EOF
	[[ $output == *'= 0xcbf43926'*'= 0x0'* ]]
	plugin 's/uint32_t source,/uint32_t more, source,/'
	refuses state sim -q -f b.cfg --restore=s crc.elf
}

@test "a poll of a plugin is a hang only if nothing will change" {
	plugin
	prober p "li r4, $R" '1: l.lwz r3, 8(r4)' 'l.sfltui r3, 2' 'l.bf 1b' l.nop
	run -121 sim -q -f b.cfg p.elf
	[[ $output == *'polls crc.STATUS'* ]]
	plugin 's/return words.*/return (void)words, device->cycles(device) >> 21;/'
	sim -q -f b.cfg p.elf
	plugin 's/(void)size;/& engine->status = (engine->result++, engine->result >> 19);/'
	sim -q -f b.cfg p.elf
}

@test "a library that is no device is refused with the cause" {
	local edit message
	exiting_guest
	while IFS='|' read -r edit message; do
		plugin "$edit"
		refuses "$message" sim -f b.cfg exits.elf
	done <<-'EOF'
		s/model orrery_device_model =/model other =/|crc.so does not define orrery_device_model
		s/= ORRERY_DEVICE_VERSION/= 7/|is for version 7 of orrery_device.h
		/.peek = /d|lacks a name, peek or write
		s/"RESULT", RESULT/"RESULT", 16/|the register RESULT lies outside
		s/^static void wake/static const char *start(struct orrery_device *d) { return d->argument; } &/; s/.wake = /.start = start, &/|b.cfg:3: crc: no key
	EOF
	rm crc.so
	refuses 'b.cfg:3: cannot load the device: ./crc.so' sim -f b.cfg exits.elf
}
