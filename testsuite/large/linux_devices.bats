#!/usr/bin/env bats
# Linux's own drivers for the VGA core, the keyboard and the flash.
load ../helpers
load ../system/machine
load ../system/host
load ../system/pictures

teardown() {
	kill "${pid:-}" 2>/dev/null || true
}

@test "ocfb paints the screen, CFI rewrites a sector, and opencores-kbd reports keys" {
	need_library fdt
	"$SRCDIR/testsuite/guests/make-initrd" "$GUESTS" "$SRCDIR/testsuite/guests/linux/devices.c" initrd
	seq 50000 | head -c 270000 | tee original >flash.img
	mkfifo keys
	exec 5<>keys
	cat "$SRCDIR/testsuite/guests/linux.cfg" - >board.cfg <<-END
		section vga baseaddr = 0x97100000 irq = 8 display = files end
		section kbd baseaddr = 0x94000000 irq = 5 rxfile = keys end
		section cfi_flash baseaddr = 0xf0000000 file = flash.img write_back = 1
			program_delay = 1000 erase_delay = 2000000 end
	END
	start -f board.cfg --timing=mor1kx --initrd=initrd "$GUESTS/linux-devices/vmlinux" </dev/null
	await grep -q 'init: type' out || { cat out err && false; }
	printf 'Hi\n' >&5
	finish
	cat out err
	[[ $(tr -d '\r' <out | sed -n 's/^init: //p' | xargs) == \
		'type down 042 down 035 up 035 up 042 down 023 up 023 down 028 up 028 ok' ]]
	[[ $(<err) != *'warning'*'flash'* ]]

	frames=(vga_out*.bmp)
	shows "${frames[-1]}" 319 239 ff0000
	shows "${frames[-1]}" 320 0 00ff00
	shows "${frames[-1]}" 639 479 0000ff

	perl -0777 -pe 'substr($_, 131072, 131072) = "\xff" . substr($_, 0, 301) . "\xff" x 130770' original |
		cmp - flash.img
}
