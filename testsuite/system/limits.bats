# Each limit of doc/reference/sim.md is met by a refusal, with little memory and time.
load ../helpers
load console

# AddressSanitizer reserves terabytes of addresses, so it gets a limit of its own.
capped() (
	ulimit -t 10
	export ASAN_OPTIONS=${ASAN_OPTIONS:-}:hard_rss_limit_mb=512
	is_sanitized || ulimit -v $((1024 * 1024))
	"$@"
)

is_sanitized() {
	grep -q __asan_init "$BUILD/sim"
}

# many COUNT TEXT: the text so many times over.
many() {
	yes -- "$2" | head -n "$1" | tr -d '\n'
}

setup() {
	cd "$BATS_TEST_TMPDIR" && subject app -g
}

@test "a file without end is refused" {
	refuses 'over 32 MiB' capped sim -f <(yes '# more') app.elf
	refuses 'over 1 MiB' capped sim --script <(yes '# more') app.elf
	refuses 'over 16 MiB' capped sim --commands <(yes '# more') app.elf
	for flag in --file --script --commands; do
		refuses 'not a text file' capped sim $flag=/dev/zero app.elf
	done
	refuses 'not a snapshot' capped sim --restore=/dev/zero app.elf
	refuses 'not an input log' capped sim --replay-input=/dev/zero app.elf
	refuses 'not a recording' capped mprofiler -f /dev/zero
	refuses 'not a program' capped sim /dev/zero
	truncate -s 4G huge.bin
	refuses 'larger than the 4 GiB' capped sim huge.bin
}

@test "a configuration's words and tables are bounded" {
	echo "section memory size = 1M name = $(many 4095 n) end" >long.cfg
	run -3 capped sim -q -f long.cfg app.elf
	sed -i 's/= n/= nn/' long.cfg
	refuses 'over 4095 characters' capped sim -f long.cfg app.elf
	seq -f 'section memory size = 64K baseaddr = %.0f end' 0 65536 $((1024 * 65536)) >many.cfg
	refuses 'more than 1024 memories and devices' capped sim -f many.cfg app.elf
	run -3 capped sim -q -f <(head -n 1024 many.cfg) app.elf
	yes 'section memory end' | head -c 4000000 | sed '$d' >endless.cfg
	refuses 'more than 4096 sections' capped sim -f endless.cfg app.elf
}

@test "a type of section with a limit of its own is counted alone" {
	cat >own.cfg <<-END
		section memory size = 1M end
		section registers name = bank baseaddr = 0x80000000 size = 4K end
		section register address = 0x80000000 end
		section sifive_test baseaddr = 0x96000000 end
	END
	run -3 capped sim -q -f own.cfg app.elf
	echo 'section sifive_test baseaddr = 0x97000000 end' >>own.cfg
	refuses "own.cfg:5: too many sections 'sifive_test'; the limit is 1" capped sim -f own.cfg app.elf
}

@test "a UART script's texts are bounded" {
	refuses '1 to 1024 bytes' capped sim --expect="$(many 1025 x)" app.elf
	yes 'reject x' | head -n 65 >script
	refuses 'at most 64 texts' capped sim --script=script app.elf
}

@test "the console's lines and nesting are bounded" {
	commanded() { echo "$1" >script && capped sim -q --commands=script app.elf; }
	run -0 commanded "print $(many 20 '(')7$(many 20 ')')"
	says '= 7$'
	refuses 'nested too deeply' commanded "print $(many 2000 '(')7$(many 2000 ')')"
	refuses 'nested too deeply' commanded "print $(many 4000 '!')7"
	refuses 'longer than 4095' commanded "print $(many 1000000 1)"
	refuses 'nested too deeply' commanded 'source script'
	refuses 'only 64 watchpoints' commanded "$(yes 'watch sink' | head -n 65)"
	refuses 'only 32 displays' commanded "$(yes 'display sink' | head -n 33)"
}

@test "mprofiler's expressions and lists are bounded" {
	run -3 sim -q --mprofile app.elf
	run -0 capped mprofiler --by function --where "$(many 20 '(')addr$(many 20 ')')$(many 200 '|1')"
	refuses 'nested too deeply' capped mprofiler --where "$(many 50000 '(')1"
	refuses 'nested too deeply' capped mprofiler --where "$(many 50000 '!')1"
	refuses 'too many terms' capped mprofiler --where "$(many 20000 'addr+')1"
	refuses 'at most 8 keys' capped mprofiler --by "$(seq -f 'k%g=addr' -s, 9)"
	mapfile -t words < <(yes -- -fsim.mprofile | head -n 65)
	refuses 'at most 64 times' capped mprofiler "${words[@]}"
	mapfile -t words < <(yes -- --budget=cycles=1e9 | head -n 257)
	refuses 'at most 256 budgets' capped mprofiler "${words[@]}"
}
