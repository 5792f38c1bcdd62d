# or1ksim's execution and memory logs.
load ../helpers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	assemble app.elf <<-'END'
		.org 0x100
		l.ori r3, r0, 0x1234
		l.addi r4, r0, -8
		l.sw 0x200(r0), r3
		l.sh 0x204(r0), r4
		l.sb 0x206(r0), r3
	leaf:	l.lbs r15, 0x205(r0)
		l.sfeqi r4, -8
		l.bf 1f
		l.cmov r5, r3, r4
	1:	l.movhi r3, 0
		l.nop 1
	END
}

logged() {
	sim -q --set sim.exe_log=1 "$@" app.elf
}

@test "the hardware log shows the registers after each instruction in its range" {
	logged --set sim.exe_log_start=2 --set sim.exe_log_end=2 --set sim.exe_log_marker=2
	sed 's/$/|/' executed.log >marked
	diff marked - <<-'END'
		---------------------        2 instruction ---------------------|
		|
		EXECUTED(          2): 00000104:  9c80fff8|
		GPR 0: 00000000  GPR 1: 00000000  GPR 2: 00000000  GPR 3: 00001234  |
		GPR 4: fffffff8  GPR 5: 00000000  GPR 6: 00000000  GPR 7: 00000000  |
		GPR 8: 00000000  GPR 9: 00000000  GPR10: 00000000  GPR11: 00000000  |
		GPR12: 00000000  GPR13: 00000000  GPR14: 00000000  GPR15: 00000000  |
		GPR16: 00000000  GPR17: 00000000  GPR18: 00000000  GPR19: 00000000  |
		GPR20: 00000000  GPR21: 00000000  GPR22: 00000000  GPR23: 00000000  |
		GPR24: 00000000  GPR25: 00000000  GPR26: 00000000  GPR27: 00000000  |
		GPR28: 00000000  GPR29: 00000000  GPR30: 00000000  GPR31: 00000000  |
		SR   : 00008001  EPCR0: 00000000  EEAR0: 00000000  ESR0 : 00008001|
	END
}

@test "the software log shows operands, and the simple one only instructions" {
	logged --set sim.exe_log_type=software --set sim.exe_log_fn=software.log
	diff software.log - <<-'END'
		r3 =00001234                           00000100 l.ori r3,r0,0x1234
		r4 =fffffff8                           00000104 l.addi r4,r0,-8
		EA =00000200 PA =00000200 r3 =00001234 00000108 l.sw 0x200(r0),r3
		EA =00000204 PA =00000204 r4 =fffffff8 0000010c l.sh 0x204(r0),r4
		EA =00000206 PA =00000206 r3 =00001234 00000110 l.sb 0x206(r0),r3
		leaf:
		r15=fffffff8 EA =00000205 PA =00000205 00000114 l.lbs r15,0x205(r0)
		r4 =fffffff8                           00000118 l.sfeqi r4,-8
		             SR =00008201              0000011c l.bf 0x2
		r5 =00001234 r3 =00001234 r4 =fffffff8 SR =00008201 00000120 l.cmov r5,r3,r4
		r3 =00000000                           00000124 l.movhi r3,0
	END
	logged --set sim.exe_log_type=simple
	grep -Eo '^leaf:|[0-9a-f]{8} l\..*' software.log | diff - executed.log
}

@test "the binary log holds every word, whatever the range" {
	logged --set sim.exe_bin_insn_log=1 --set sim.exe_log_start=10
	or1k-elf-objcopy -O binary app.elf app.bin
	tail -c +257 app.bin | head -c 40 | cmp - exe-insn.bin
	[[ $(grep -c EXECUTED executed.log) == 1 ]]
}

@test "a memory's log shows what reaches that memory alone" {
	cat >two.cfg <<-'END'
		section memory size = 0x200 log = "code.log" end
		section memory baseaddr = 0x200 size = 0x200 log = "data.log" end
	END
	sim -q -f two.cfg app.elf
	diff data.log - <<-'END'
		[00000200] -> write 00001234
		[00000204] -> write fff8
		[00000206] -> write 34
		[00000205] -> read 000000f8
	END
	[[ $(wc -l <code.log) == 11 && $(head -1 code.log) == '[00000100] -> read a8601234' ]]
	sim -q -f two.cfg --set memory.log=both.log app.elf
	[[ $(wc -l <both.log) == 15 && $(sed -n 4p both.log) == *write* ]]
}

@test "a range far into a run is the same on both engines, and changes no count" {
	sim -q --stats=plain.json "$WORKLOADS/sort.or32"
	for engine in interpreter translator; do
		sim -q --engine=$engine --stats=logged.json --set sim.exe_log=1 \
			--set sim.exe_log_start=200001 --set sim.exe_log_end=200300 \
			--set sim.exe_log_file=$engine.log "$WORKLOADS/sort.or32"
		[[ $(jq .cycles logged.json) == "$(jq_strict .cycles plain.json)" ]]
	done
	cmp interpreter.log translator.log
	[[ $(grep -c EXECUTED translator.log) == 300 ]]
	grep -q 'EXECUTED(     200001)' translator.log
}

@test "a log replaces no input, and survives a run that cannot start" {
	cp app.elf kept.elf
	refuses 'another name' logged --set sim.exe_log_file=app.elf
	cmp app.elf kept.elf
	refuses 'another name' logged --mprofile=executed.log
	[[ ! -e executed.log ]]
	echo old >executed.log
	refuses nowhere/memory.log logged --set memory.log=nowhere/memory.log
	[[ $(<executed.log) == old ]]
	refuses /dev/full logged --set sim.exe_log_file=/dev/full
}
