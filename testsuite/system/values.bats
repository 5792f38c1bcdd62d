# Typed values mean the same everywhere, and no option is dropped.
load ../helpers
load machine

# Leaves app.elf, whose status is the clock period in nanoseconds, and its recording.
recorded() {
	guest app 'l.nop 7' 'l.ori r4, r0, 1000' 'l.divu r3, r11, r4' 'l.nop 12'
	run -4 sim -q --mprofile app.elf
}

printed() {
	echo "print $1" >commands
	sim -q --commands=commands app.elf
}

@test "a size is the same in an option, a key, a range and both kinds of expression" {
	recorded
	for size in 8M 8MiB 8192k 0x80_0000 8_388_608 0o40000000 8.388608e6 0.0078125G; do
		run -4 sim -V -m "$size" app.elf
		[[ $output == *0x00000000-0x007fffff* ]]
		run -4 sim -V --set "memory.size=$size" app.elf
		[[ $output == *0x00000000-0x007fffff* ]]
		[[ $(mprofiler -a "$size" "$size") == 00800000:* ]]
		[[ $(mprofiler --by "n=$size" --format=csv) == *$'\n8388608,'* ]]
		[[ $(printed "$size == 8388608") == *' = 1' ]]
	done
}

@test "a time is the same in a key, a budget and an interval" {
	recorded
	run -20 sim -q --set sim.clkcycle=50MHz --timeout=1min app.elf
	for time in 0.02us 0.02µs '0.02 μs' 20NS 2e4ps; do
		run -20 sim -q --set "sim.clkcycle=$time" app.elf
		run -122 mprofiler --budget "cycles=$time" --format=json
		[[ $output == *'"limit": 5,'* || $output == *'"limit":5,'* ]]
		[[ $(mprofiler --interval "$time") == "$(mprofiler --interval 5)" ]]
	done
}

@test "010 is 8 where or1ksim read it so, and is never 10" {
	recorded
	[[ $(printed 010) == *' = 8' ]]
	run -4 sim -q --set memory.delayr=010 app.elf
	[[ $output == *'memory.delayr is 8'* ]]
	refuses octal sim --max-cycles=010 app.elf
	refuses octal sim --budget=cycles=010 app.elf
	refuses octal mprofiler --by n=010
	refuses octal mprofiler 010 0x100
	refuses octal profiler --top=010
}

@test "a value that is not understood is refused" {
	recorded
	refuses 1e6 sim --budget=cycles=1M app.elf
	refuses 'must have the form' sim --uart=tcp:70000 app.elf
	refuses rtx_type sim --set ethernet.rtx_type=slrip app.elf
	refuses cpu.rev sim --set cpu.rev=64 app.elf
}

# shellcheck disable=SC2016 # the console's $
@test "the console cuts no number down to fit" {
	recorded
	for command in 'pm 0x100000000 1' 'pr 3 0x1ffffffff' 'x/x 4G' 'break *0x100000100'; do
		refuses 'does not fit in 32 bits' sim -q --commands=<(echo "$command") app.elf
	done
	refuses 'not a whole number' sim -q --commands=<(echo 'stepi 1.5') app.elf
	refuses 'too many arguments' sim -q --commands=<(echo 'dm 0 4 8') app.elf
	run -0 sim -q --commands=<(printf '%s\n' 'pr 3 -1' 'stepi 1e0' 'print/x $r3') app.elf
	[[ $output == *'= 0xffffffff' ]]
}

@test "an option that is given two values is refused, unless they add up or override" {
	recorded
	for option in --stats --save --restore --commands --file \
		--append --mprofile --log-devices --record-input --uart; do
		refuses 'given twice' sim "$option=1" "$option=2" app.elf
	done
	run -4 sim -q --timing=off --timing=flat -m 16 -m 1M --stats=last.json app.elf
	jq_strict '.timing == "flat"' last.json
	mprofiler --by address --top=2 --top=1 --format=csv --format=json | jq_strict '.rows | length == 1'
	profiler --top=2 --top=1 --format=csv --format=json | jq_strict '.rows | length == 1'
	for option in --html --place --caches --by; do
		refuses 'given twice' mprofiler "$option=1" "$option=2"
	done
	refuses 'given twice' mprofiler --caches --caches rates
	refuses 'one at a time' mprofiler -p -w
	for option in --filename --output --function --source; do
		refuses 'given twice' profiler "$option=1" "$option=2"
	done
	refuses 'given twice' profiler -f a -g b
	refuses 'given twice' mprofiler -f a -f sim.mprofile --budget=cycles=1e6
	refuses 'given twice' profiler --baseline=a --compare=b --budget=growth=1%
	refuses 'given twice' profiler --metric=cycles --sort=dmisses
	run -4 sim -q -q --timing=off --timing=off --mprofile=named --mprofile app.elf
	[[ -s named ]]
	run -123 sim --max-instructions=2 --max-instructions=100 app.elf
	run -123 sim --max-cycles=100 --max-cycles=2 app.elf
	guest spin '1: l.j 1b' 'l.addi r3, r3, 1'
	TEST_TIMEOUT=20 run -123 sim --timeout=50ms --timeout=100 spin.elf
}

@test "an option that has nothing to act on is refused" {
	recorded
	refuses 'this is an ELF file' sim --load-address=0x100 app.elf
	refuses 'needs a program' sim --image-format=elf -i
	refuses 'needs --net=slirp' sim --net=none --forward=8080:80 app.elf
	refuses 'needs the classic format' sim --mprofile-format=compact --enable-mprofile app.elf
	refuses 'needs a debugger' sim --history=8M app.elf
	refuses 'needs a program' sim --dump-dtb=tree --expect=never
	refuses 'needs the key interval' mprofiler --by function --interval=10
	refuses 'needs the key interval' mprofiler -p --interval=10
	refuses 'needs the key phase' mprofiler --where 'addr>0' --phases=_start
	refuses 'needs the key address' mprofiler --by function -g 4
	refuses 'does not take' mprofiler --stacks --interval=10
	run -0 mprofiler --by function --where 'interval==0' --interval=10
}
