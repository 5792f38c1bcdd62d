#!/usr/bin/env bats
# From a configuration to a machine: files, memories, loading, and what sim says about them.
# shellcheck disable=SC2154 # run sets stderr and stderr_lines
load ../helpers
load machine

RAM='section memory size = 1M end'

# says CONFIGURATION [ARGUMENT...]: runs exits.elf and leaves sim's messages in `stderr`.
says() {
	echo "$1" >t.cfg
	run -0 --separate-stderr sim -q --engine=interpreter -f t.cfg "${@:2}" exits.elf
	echo "$stderr"
}

@test "sim.cfg is the built-in board" {
	exiting_guest
	sim -q --profile=built-in exits.elf
	sim -q --engine=interpreter --profile=file -f "$SRCDIR/sim.cfg" exits.elf 2>err
	[[ ! -s err ]]
	cmp built-in file
	sim -q --profile=other --set immu.nsets=32 exits.elf
	run -1 cmp built-in other
}

@test "a configuration comes from a pipe or from or1ksim's folders" {
	exiting_guest
	sim -f /dev/stdin exits.elf <<<"$RAM"
	echo "$RAM" | sim -f - exits.elf
	mkdir .or1k
	printf '%s\nsection ic\nnsets = 3' "$RAM" >.or1k/board.cfg
	HOME=$PWD refuses "$PWD/.or1k/board.cfg:3: ic.nsets" sim -f board.cfg exits.elf
}

@test "a configuration may be in what its byte-order mark declares" {
	exiting_guest
	for encoding in UTF-8 UTF-{16,32}{BE,LE}; do
		printf '\xef\xbb\xbf%s\r\nsection ic\r\nnsets = 3é😀' "$RAM" | iconv -f UTF-8 -t "$encoding" >wide.cfg
		refuses 'wide.cfg:3: ic.nsets' sim -f wide.cfg exits.elf
		[[ $stderr == *3é😀* ]]
	done
}

@test "UTF-16 without a mark is refused by name, and Latin-1 in a comment is harmless" {
	exiting_guest
	iconv -t UTF-16LE <<<"$RAM" >wide.cfg
	refuses 'UTF-16 without a byte-order mark' sim -f wide.cfg exits.elf
	printf '/* Andr\xe9 */\n%s # 10 \xb5s\n' "$RAM" >latin.cfg
	run -0 sim -q -f latin.cfg exits.elf
	[[ -z $output ]]
}

@test "a file that is no configuration is refused" {
	exiting_guest
	refuses 'absent.cfg: No such file' sim -f absent.cfg exits.elf
	refuses 'Is a directory' sim -f . exits.elf
	refuses 'not a text file' sim -f exits.elf exits.elf
	refuses 'no memory' sim -f /dev/null exits.elf
}

@test "an impossible machine is refused with its line" {
	exiting_guest
	refused() {
		printf '%s\n' "$RAM" "$2" >t.cfg
		refuses "$1" sim -f t.cfg exits.elf
	}
	refused 't.cfg:2: dc.blocksize cannot be "1"; it must be 16 or 32' 'section dc blocksize = 1 end'
	refused 't.cfg:2: B (0x000ffffc-0x001003fb) overlaps RAM (0x00000000-0x000fffff, t.cfg:1)' \
		'section memory name = B baseaddr = 0xffffc end'
	refused 't.cfg:2: uart (0x00000000-0x00000007) overlaps' 'section uart end'
	refused 't.cfg:2: RAM runs past' 'section memory baseaddr = 0xffffff00 end'
	refused 't.cfg:2: memory.baseaddr must be a multiple of 4' 'section memory baseaddr = 0x200002 end'
	refused 't.cfg:2: ethernet.baseaddr must be' 'section ethernet baseaddr = 0x200002 end'
	refused 't.cfg:2: cpu.evbar must be a multiple of 0x2000' 'section cpu evbar = 0x100 end'
	refused 'no memory at the reset vector, 0xf0000100' 'section cpu sr = 0xc001 end'
	refuses '--set ic.nset=4: unknown key' sim --set ic.nset=4 exits.elf
}

@test "what is not modelled warns once if it is turned on, and the run goes on" {
	exiting_guest
	says "section ata enabled = 0 device 0 type = 1 enddevice end $RAM
		section sim exe_log = 0 exe_log_type = simple end section VAPI server_port = 1 end"
	[[ -z $stderr ]]
	says "section ata device 0 type = 1 enddevice end $RAM"
	[[ $stderr == *'t.cfg:1: this ata device has no baseaddr, so it is left out' ]]
	says "section cuc enabled = 1 end $RAM section sim history = 1 end section cpu superscalar = 1 hazards = 1 end"
	[[ ${#stderr_lines[@]} == 2 && ${stderr_lines[0]} == *'t.cfg:1: Orrery does not model cuc'* ]]
	[[ ${stderr_lines[1]} == *'cpu.superscalar, cpu.hazards have no effect'* ]]
	says "$RAM" --set ic.nsets=64
	[[ $stderr == *'section ic has no effect without enabled = 1' ]]
}

@test "keys that the timing model ignores are named in one line" {
	exiting_guest
	local board="$RAM section cpu predictor = gshare end section dc load_hitdelay = 9 end
		section ic enabled = 1 hitdelay = 1 missdelay = 5 ustates = 3 end"
	says "$board" --timing=mor1kx --set dc.enabled=0
	[[ $stderr == 'sim: warning: ic.ustates, ic.missdelay have no effect in the mor1kx timing model' ]]
	says "$board" --set dc.enabled=0 --stats=s.json
	[[ $stderr == 'sim: warning: cpu.predictor has no effect in the flat timing model' ]]
	holds s.json '.timing == "flat"'
	says "$RAM section cpu sbuf_len = 4 end" --timing=or1200
	[[ $stderr == 'sim: warning: cpu.sbuf_len has no effect in the or1200 timing model' ]]
	says "$RAM section l2 enabled = 1 missdelay = 9 end section sdram enabled = 1 end" --timing=mor1kx
	[[ $stderr == "sim: warning: l2.missdelay has no effect, since section sdram times the L2's misses" ]]
	says "$RAM section l2 enabled = 1 missdelay = 9 end section cpu sbuf_len = 4 end" --timing=mor1kx
	[[ -z $stderr ]]
	says "$board" --set dc.enabled=1 --timing=off
	[[ -z $stderr ]]
}

@test "-m resizes the built-in RAM and adds RAM to a file" {
	exiting_guest
	run -0 sim -V -m 64k exits.elf
	[[ $output == *'0x00000000-0x0000ffff RAM'* ]]
	run -0 sim -V -m 4G exits.elf
	[[ $output == *'no room for the built-in devices'*'0x00000000-0xffffffff RAM'* ]]
	says 'section memory baseaddr = 1M end' -m 1M
	refuses '-m: Default RAM (0x00000000-0x001fffff) overlaps' sim -f t.cfg -m 2M exits.elf
}

@test "memories hold their fill, .bss is cleared, and ROM takes the program but no write" {
	guest peek 'l.lwz r3, 0x7000(r0)' 'l.nop 2' 'l.lwz r3, lo(unset)(r0)' 'l.nop 2' \
		'l.sw lo(unset)(r0), r0' 'l.lwz r3, lo(unset)(r0)' 'l.nop 2' 'l.ori r3, r0, 0' \
		'l.nop 12' '.bss' 'unset: .space 4'
	reads() {
		run -0 --separate-stderr sim -q "${@:4}" peek.elf
		[[ $output == "$(printf 'report(0x%08x);\n' "${@:1:3}")" ]]
	}
	reads 0 0 0
	reads 0x15000001 0 0 --set memory.type=exitnops -m 2G
	reads 0xa5a5a5a5 0 0 --set memory.type=pattern --set memory.pattern=0xa5
	reads 0x15000001 0x15000001 0x15000001 --set memory.type=exitnops --set memory.delayw=-1
	[[ $(sim -q --set memory.type=random peek.elf) == "$(sim -q --set memory.type=random peek.elf)" ]]
	[[ $(sim -q --set memory.type=random peek.elf) != "$(sim -q peek.elf)" ]]
}

@test "a segment may span two memories but not leave them, not even with its .bss" {
	guest big 'l.nop 12' '.bss' '.space 0x10000'
	refuses 'outside memory from 0x00000100 on' sim -m 256 big.elf
	refuses 'outside memory from 0x00008000 on, in its .bss' sim -m 32k big.elf
	run -0 sim -m 32k --set 'memory[1].baseaddr=32k' --set 'memory[1].size=1M' big.elf
}

@test "the keys of section sim start recordings, and options rename them" {
	exiting_guest
	says "$RAM section sim profile = 1 prof_fn = calls mprofile = 1 end"
	sim -q -f t.cfg --enable-profile --profile=p --mprofile=m exits.elf
	cmp calls p
	cmp sim.mprofile m
}
