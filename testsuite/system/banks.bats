# Registers that a configuration describes, and the advice that leads a user to them.
# shellcheck disable=SC2154 # run sets stderr and stderr_lines
load ../helpers
load machine
load boards

# bank [KEY...]: b.cfg has a bank at 0x80000000, whose first word is a register with these keys.
bank() {
	cat >b.cfg <<-EOF
		section memory size = 64K end
		section registers name = pll baseaddr = 0x80000000 size = 64K end
		section register name = CTRL address = 0x80000000 $* end
	EOF
}

R=0x80000000

@test "a bank reads back what was written, at any width" {
	bank
	prober p "get32 $R+0xfffc" "put32 $R+8, 0x11223344" "put8 $R+9, 0xaa" "get32 $R+8" \
		"get16 $R+10" "put16 $R+2, 0xbeef" "get32 $R" "get8 $R+3"
	[ "$(reported -f b.cfg p.elf)" = '0 11aa3344 3344 beef ef' ]
}

@test "each kind of bit does what its key says" {
	bank reset = 0xf0f00f0f always_set = 0x01000000 read_only = 0xf0000000 \
		self_clearing = 0x10000 write_one_clears = 0xf read_clears = 0xf00
	prober p "get32 $R" "get32 $R" "put32 $R, 0x00030ff5" "get8 $R+3" "get32 $R" "get32 $R" \
		"put8 $R+3, 0xff" "get32 $R"
	[ "$(reported -f b.cfg p.elf)" = 'f1f00f0f f1f0000f fa f1020ffa f10200fa f10200f0' ]
}

@test "narrow registers share a word, and keep their own behaviour" {
	bank width = 1 reset = 0x12 read_only = 0xff
	echo "section register address = $((R + 2)) width = 2 reset = 0x8001 read_clears = 1 end" >>b.cfg
	prober p "get32 $R" "get16 $R+2" "put32 $R, 0xffeeddcc" "get32 $R"
	[ "$(reported -f b.cfg p.elf)" = '12008001 8000 12eeddcc' ]
}

@test "a counter runs at its own rate, can be set, and is no hang to wait for" {
	bank counts = 32768Hz
	prober p "put32 $R, 100" 'li r6, 100 + 3 * 32768' '1: l.lwz r3, 0(r4)' 'l.sfltu r3, r6' \
		'l.bf 1b' 'l.nop'
	for engine in translator interpreter; do
		sim -q -f b.cfg --set sim.clkcycle=10MHz --engine=$engine --stats=s.json p.elf
		holds s.json '.cycles >= 30000000 and .cycles < 30000030'
	done
}

@test "memories, devices and smaller banks lie inside a bank, and are named as themselves" {
	cat >b.cfg <<-EOF
		section registers name = inner baseaddr = 0x9000 size = 16 end
		section registers name = outer baseaddr = 0 size = 1M end
		section memory size = 32K end
		section uart baseaddr = 0xa000 end
		section register name = ID address = 0x9004 reset = 7 end
	EOF
	prober p 'get32 0x9004' 'get32 0x9008' 'get32 0x9010' 'put8 0xa000, 10' 'put32 0x7000, 1'
	[ "$(reported -f b.cfg --mprofile --log-devices=log p.elf)" = '7 0 0' ]
	[ "$(awk '{ print $5 }' log | paste -sd' ')" = 'inner.ID inner+0x8 outer+0x9010 uart.THR' ]
	mprofiler --by region --where 'kind != "fetch"' --format json |
		jq_strict '[.rows[].region] | sort == ["RAM", "inner", "outer", "uart"]'
	mprofiler --by object --format json | jq_strict 'any(.rows[]; .object == "inner.ID")'
}

@test "the console shows a bank's registers and fields, without reading them" {
	bank reset = 0x13 read_clears = 1 fields = '"EVENT[0], MODE[7:4]"'
	exiting_guest
	run -0 sim -q -f b.cfg -i exits.elf <<<$'print pll.CTRL\ninfo devices pll\nprint pll.CTRL'
	[[ $output == *EVENT*MODE*'pll at 0x80000000'*CTRL*0x00000013* ]]
}

@test "a bank is part of snapshots and of history" {
	bank reset = 5
	prober p "put32 $R, 1" "put32 $R+0x4000, 2" 'middle: l.nop' "put32 $R+0x8000, 3" \
		"get32 $R" "get32 $R+0x4000" 'last: l.nop'
	run -123 sim -q -f b.cfg --max-instructions=12 --save=s p.elf
	[ "$(reported -f b.cfg --restore=s p.elf)" = '1 2' ]
	run -0 sim -q -f b.cfg -i p.elf <<-EOF
		break *last
		continue
		break *middle
		reverse-continue
		x/xw $R+0x4000
		x/xw $R+0x8000
	EOF
	[[ $output == *0x80004000*0x00000002*0x80008000*0x00000000* ]]
}

@test "mistakes in banks and registers are refused with their line" {
	local keys message
	exiting_guest
	while IFS='|' read -r keys message; do
		bank "$keys"
		refuses "$message" sim -f b.cfg exits.elf
		[[ $stderr == 'sim: b.cfg:3: '* ]]
	done <<-EOF
		address = 0x80000002|multiple of the width, 4
		address = 0x100|lies in RAM, which is no bank
		address = 0x70000000|covers the register at 0x70000000
		width = 1 reset = 0x100|more than the register's 8 bits
		fields = "A[32]"|must be like
		fields = "A[1:2]"|must be like
		fields = "A B[1]"|must be like
		counts = 24|with its unit
		end section register address = 0x80000001 width = 1|overlaps the one of b.cfg:3
		end section register name = X|needs an address
		end section registers baseaddr = 0x70000000|needs a size
		end section registers size = 8|needs a baseaddr
		end section registers baseaddr = 0 size = 257M|registers.size cannot be
	EOF
}

# gets_past COUNT PROGRAM: appends each message's last line to b.cfg, so many times, until it runs.
gets_past() {
	local round
	for ((round = 0; round < $1; round++)); do
		run -121 --separate-stderr sim -q -f b.cfg "$2"
		echo "$stderr"
		[[ ${stderr_lines[-2]} == *'add this to b.cfg:' ]]
		echo "${stderr_lines[-1]}" >>b.cfg
	done
	sim -q -f b.cfg "$2"
}

@test "each stop ends with the line that gets past it, whatever the compiler made of the poll" {
	local level
	cat >app.c <<-'EOF'
		#define REG(type, offset) (*(volatile unsigned type *)(0x40001000 + (offset)))
		__attribute__((noinline)) static unsigned get(int offset) { return REG(int, offset); }
		void start(void) {
			REG(int, 0) = 1;
			while (!(REG(int, 4) & 1 << 28));
			while (!(get(4) >> 3 & 1));
			REG(int, 8) = 0x80000003;
			while (REG(int, 8) & 2);
			while ((int)REG(int, 8) < 0);
			while ((REG(int, 12) >> 4 & 15) != 5);
			while (REG(int, 16) != 0x1234abcd);
			while (~REG(char, 21) & 0x40);
			for (unsigned then = REG(int, 24); REG(int, 24) - then < 1000;);
			*(volatile int *)0x10000 = REG(short, 0x7002);
			__asm__ volatile("l.ori r3, r0, 0\n l.nop 12");
		}
	EOF
	for level in 0 2; do
		printf '%s\n' '.org 0x100' 'l.j start' 'l.ori r1, r0, 0x8000' '.org 0x1000' |
			assemble app.elf - -O$level app.c
		echo 'section memory size = 64K end' >b.cfg
		gets_past 11 app.elf
		grep -x 'section register address = 0x40001004 always_set = 0x10000008 end' b.cfg
		grep -x 'section register address = 0x4000100c always_set = 0x50 end' b.cfg
		grep -x 'section memory name = RAM_00010000 baseaddr = 0x00010000 size = 0x10000 end' b.cfg
	done
}

@test "a poll of a bank is explained by the register's and the field's names" {
	bank fields = '"LOCK[28]"' reset = 1
	prober p "1: li r4, $R" 'l.lbz r3, 0(r4)' 'l.andi r3, r3, 0x10' 'l.sfeqi r3, 0' 'l.bf 1b' l.nop
	prober q "1: li r4, $R" 'l.lwz r3, 0(r4)' 'l.slli r3, r3, 3' 'l.sfgesi r3, 0' 'l.bf 1b' l.nop
	run -121 sim -q -f b.cfg q.elf
	[[ $output == *'polls pll.CTRL.LOCK (bit 28'* ]]
	gets_past 1 p.elf
	[ "$(tail -n 1 b.cfg)" = "section register address = $R always_set = 0x10000000 end" ]
}

@test "without a file, the advice says how to keep the board" {
	prober p 'get32 0x40000000'
	run -121 sim -q p.elf
	[[ ${lines[-2]} == *'run with --board=built-in -f FILE:' ]]
	echo "${lines[-1]}" >more.cfg
	[ "$(reported --board=built-in -f more.cfg p.elf)" = 0 ]
}

@test "a wild jump, or a poll of a model, gets no such advice" {
	prober jump 'li r4, 0x40000000' 'l.jr r4' l.nop
	prober poll 'li r4, 0x90000006' '1: l.lbz r3, 0(r4)' 'l.sfeqi r3, 0' 'l.bf 1b' l.nop
	for program in jump poll; do
		run -121 sim -q $program.elf
		[[ $output != *section* ]]
	done
}
