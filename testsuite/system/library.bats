# libsim as installed, used by programs outside the source tree.
load ../helpers

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	MAKEFLAGS='' make -s -C "$BUILD" --old-file={libsim.a,libsim.so.0,Makefile} install-library \
		prefix="$PWD/prefix"
	cp "$BATS_TEST_DIRNAME"/library/* .
	assemble guest.elf guest.S
	assemble echo.elf <<-'END'
		.org 0x100
		l.movhi r4, 0x9000
	1:	l.lbz r3, 5(r4)
		l.andi r3, r3, 1
		l.sfeqi r3, 0
		l.bf 1b
		l.nop
		l.lbz r3, 0(r4)
		l.sb 0(r4), r3
		l.nop 12
	END
	export LIBRARY=$PWD/prefix/lib PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

# embed COMPILER OUT ARGUMENT...: with the library's own flags, in case they ask for sanitizers.
embed() {
	local flags
	read -ra flags < <("$BUILD/config.status" --file=- <<<'@CFLAGS@ @LDFLAGS@')
	"$1" -Wall -Wextra -Werror "${flags[@]}" -o "${@:2}"
}

runs_two_machines() {
	run -0 bounded "$1" board.cfg guest.elf echo.elf
	[[ -z $output ]]
	mprofiler -a 0xa0000000 0xa0000003 | grep -E '^a0000000: +2$'
}

@test "a C program embeds two machines through pkg-config and serves their generic devices" {
	read -ra flags < <(pkg-config --cflags --libs orrery)
	embed cc shared two_machines.c "${flags[@]}" -Wl,-rpath,"$LIBRARY"
	readelf -d shared | grep -F '[libsim.so.0]'
	runs_two_machines ./shared
}

@test "the same program links with the static library" {
	read -ra flags < <(pkg-config --static --cflags --libs orrery)
	embed cc static two_machines.c "${flags[@]/#-lsim/-l:libsim.a}"
	run -1 grep libsim <(readelf -d static)
	runs_two_machines ./static
}

@test "or1ksim.h serves C and C++: upcalls, time, interrupts, stalls and JTAG" {
	read -ra flags < <(pkg-config --cflags --libs or1ksim)
	embed cc classic classic.c "${flags[@]}" -Wl,-rpath,"$LIBRARY"
	embed c++ classic++ -x c++ classic.c "${flags[@]}" -Wl,-rpath,"$LIBRARY"
	for program in classic classic++; do
		run -0 --separate-stderr bounded ./$program board.cfg guest.elf </dev/null
		[[ $output == $'report(0x11223344);\nreport(0x11223344);' ]]
		# shellcheck disable=SC2154 # run sets it
		[[ $stderr == *'or1ksim_interrupt should not be used for level triggered'* ]]
		[[ $stderr == *'or1ksim_interrupt_set should not be used for edge triggered'* ]]
	done
}

@test "what the guest prints and what a callback prints come out in order" {
	assemble talker.elf <<-'END'
		.org 0x100
		l.movhi r4, 0xa000
		l.ori r3, r0, 'a'
		l.nop 4
		l.lwz r5, 0(r4)
		l.nop 4
		l.sw 0(r4), r5
		l.nop 4
		l.nop 12
	END
	read -ra flags < <(pkg-config --cflags --libs or1ksim)
	embed cc order order.c "${flags[@]}" -Wl,-rpath,"$LIBRARY"
	run -0 bounded ./order -f board.cfg talker.elf </dev/null
	[[ $output == a-a-a ]]
}

@test "both libraries export what the headers declare, and nothing else" {
	grep -ohE '\b(orrery|or1ksim)_[a-z_]+\(' prefix/include/*.h | tr -d '(' | sort -u >declared
	nm -D --defined-only -j "$LIBRARY/libsim.so" | sort | diff declared -
	nm -g --defined-only -j "$LIBRARY/libsim.a" | grep -Ev '^$|:$' | sort | diff declared -
}

@test "sim alone reads 0 from a generic device, says so once, and keeps to its widths" {
	run -123 sim -f board.cfg --max-cycles=100 guest.elf
	[[ $output == *'report(0x00000000)'* && $(grep -c 'embeds libsim' <<<"$output") == 1 ]]
	run -123 sim -t -f board.cfg --set generic.hw_enabled=0 --max-cycles=10 guest.elf
	[[ $output == *'l.sh'*'exception 0x200'* && $output != *'l.sb'*'exception'*'l.sh'* ]]
	run -123 sim -f board.cfg --set generic.size=0 --max-cycles=1 guest.elf
	[[ $output == *'board.cfg:6'*'left out'* ]]
}

@test "a program tells the cores of a machine apart" {
	assemble cores.elf <<-'END'
		.org 0x100
		l.mfspr r3, r0, 128
		l.movhi r4, 0xa000
		l.sw 0(r4), r3
		l.ori r5, r0, 1 << 5
		l.mtspr r0, r5, 0x4800
		l.ori r5, r0, 0x8005
		l.mtspr r0, r5, 17
		l.j .
		l.nop
		.org 0x800
		l.sw 0(r4), r3
	1:	l.sfeqi r5, 1
		l.bnf 1b
		l.nop
		l.nop 12
	END
	read -ra flags < <(pkg-config --cflags --libs orrery)
	embed cc cores cores.c "${flags[@]}" -Wl,-rpath,"$LIBRARY"
	bounded ./cores board.cfg cores.elf
}
