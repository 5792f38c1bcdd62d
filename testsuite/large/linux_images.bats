#!/usr/bin/env bats
# Under Linux, each address is named by the file that its process has mapped there.
# shellcheck disable=SC2016,SC2154 # jq's variables; run sets stderr
load ../helpers
load ../system/console

# twin OUT NAME STEP GCC-ARGUMENT...
twin() {
	or1k-elf-gcc -O2 -g -Wall -Wextra -ffreestanding -nostdlib -static -fno-toplevel-reorder \
		-isystem "$GUESTS/linux-devices/include" -DNAME="$2" -DSTEP="$3" \
		-Wl,-e,_start,-Ttext-segment=0x10000,-z,max-page-size=0x2000 "${@:4}" \
		-o "$1" "$SRCDIR/testsuite/guests/linux/twins.c" -lgcc
}

# /moved is marked as position-independent, which or1k-elf-ld cannot do. So that it needs no
# relocation, it has no more than a loop.
setup_file() {
	cd "$BATS_FILE_TMPDIR" && mkdir -p root/bin || return
	twin root/init init 0 -DRUNS -B"$GUESTS/or1k-linux/bin/" -Wl,--build-id
	twin root/bin/a a 3
	twin root/bin/b b 7 -Wl,--build-id
	assemble root/moved - -Wl,-Ttext=0x100,-Ttext-segment=0,-z,max-page-size=0x2000 <<-'END'
		begin: l.jal spin; l.ori r3, r0, 1000; l.ori r11, r0, 93; l.sys 1
		spin: l.sfnei r3, 1; l.bf spin; l.addi r3, r3, -1; l.jr r9; l.nop
	END
	printf '\3' | dd of=root/moved bs=1 seek=17 conv=notrunc status=none
	{
		echo 'dir /bin 755 0 0'
		for file in init bin/a bin/b moved; do echo "file /$file root/$file 755 0 0"; done
	} | "$GUESTS/linux-devices/gen_init_cpio" -t 0 - >initrd
	sim "${BOOT[@]}" --sysroot=root --mprofile </dev/null
	mkdir empty
}

BOOT=(-q --timing=off --initrd=initrd '--append=quiet -- /bin/a /bin/b /bin/a /moved' "$GUESTS/vmlinux")

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

# rows PROGRAM JQ-TEXT OPTION...: a report's rows, sorted, on one line.
rows() {
	"$1" --format json --top 0 "${@:3}" | jq -r ".rows[] | \"$2\"" | LC_ALL=C sort | xargs
}

# copy_root: makes $ROOT, a sysroot that the test may change.
copy_root() {
	ROOT=$BATS_TEST_TMPDIR/root
	cp -a root "$ROOT"
}

# works OPTION...: which of the functions work_* get a name. The warnings are in $stderr.
works() {
	run -0 --separate-stderr mprofiler --by function --where 'mode == user' --top 0 "$@"
	echo "$stderr"
	named=$(grep -o 'work_.' <<<"$output" | sort | xargs)
}

@test "of two programs at the same addresses, each calls only its own functions" {
	for files in '' '--sysroot empty --image root/bin/a --image root/bin/b'; do
		# shellcheck disable=SC2086
		profiler --contexts --depth 9 --top 0 --format json $files | jq_strict '
			[.rows[] | "\(.context)=\(.calls)" | capture("init_main;(?<end>.*(work|leaf)_.=.*)").end] |
			sort == ["work_a;leaf_a=4", "work_a=2", "work_b;leaf_b=2", "work_b=1"]'
	done
	[[ $(rows mprofiler '\(.image):\(.function)' --by image,function --where 'image == a') != *_b* ]]
}

@test "a position-independent program is named wherever it lies" {
	[[ $(rows mprofiler '\(.image) \(.fetches)' --by image --where 'function == spin && pc > 0x2000') == \
		'moved 3002' ]]
	profiler --export callgrind | grep -E '^c?ob=\([0-9]+\) moved$'
}

# A store that faults runs again, so the counts are in tens.
@test "a process's variables, sections, heap blocks and stack are known" {
	line=$(sed -n '/malloc(512)/=' "$SRCDIR/testsuite/guests/linux/twins.c")
	[[ $(rows mprofiler '\(.field):\(.section):\(.writes / 10 | floor)' --by field,section \
		--where 'kind == write && (function == leaf_a || function == leaf_b)') == \
		"heap:work_a:$line:.bss:60 heap:work_b:$line:.bss:70 tally_a.sum:.bss:600 tally_b.sum:.bss:700" ]]
	mprofiler --pages --object tally_b | grep 0x0001
	mprofiler --stacks --format json | jq_strict \
		'[.rows[] | select(.function == "deep_b").depth] | length == 1 and .[0] > 10000 and .[0] < 11000'
}

@test "a function of a process can start a phase" {
	[[ $(rows mprofiler '\(.phase):\(.object)' --by phase,object --phases work_a,work_b \
		--where 'object == tally_a || object == tally_b') == 'work_a:tally_a work_b:tally_b' ]]
}

@test "without files, code is still counted for the file that the guest mapped" {
	[[ $(rows mprofiler '\(.image)' --by image --where 'mode == user' --sysroot empty) == 'a b init moved' ]]
	works --sysroot empty
	[[ $named == '' && $stderr == *'/bin/a has no names: there is no such file in '*/empty* ]]
}

@test "a file that is not the one that ran is refused, with the cause" {
	copy_root
	twin "$ROOT/bin/a" a 4
	twin "$ROOT/bin/b" b 8 -Wl,--build-id
	twin "$ROOT/init" init 0 -DRUNS -B"$GUESTS/or1k-linux/bin/" -Wl,--build-id=0x0123456789abcdef
	works --sysroot "$ROOT"
	[[ $named == '' && $stderr == *'root/bin/a is not the /bin/a that ran: its code differs at offset'* ]]
	[[ $stderr == *'root/init is not the /init that ran: its build id differs'* ]]
	profiler --sysroot "$ROOT" --coverage --top 0 >coverage
	run -1 grep -w 'work_[ab]' coverage
	cp root/bin/a "$BATS_TEST_TMPDIR/renamed"
	works --sysroot "$ROOT" --image "$BATS_TEST_TMPDIR/renamed"
	[[ $named == work_a ]]
}

@test "links resolve inside the sysroot, and never lead out of it" {
	copy_root
	mkdir "$ROOT/store"
	mv "$ROOT"/bin/{a,b} "$ROOT/store"
	ln -s /store/a "$ROOT/bin/a"
	ln -s ../../../store/b "$ROOT/bin/b"
	works --sysroot "$ROOT"
	[[ $named == 'work_a work_b' && ! $stderr ]]
	ln -sf "$PWD/root/bin/a" "$ROOT/bin/a"
	ln -sf ../../b "$ROOT/bin/b"
	cp root/bin/b "$BATS_TEST_TMPDIR/b"
	rm "$ROOT/moved" && ln -s moved "$ROOT/moved"
	works --sysroot "$ROOT"
	[[ $named == '' ]]
}

@test "stripped files get their names from debugging files under the sysroot" {
	copy_root
	id=$(or1k-elf-readelf -n root/bin/b | sed -n 's/.*Build ID: //p')
	mkdir -p "$ROOT/usr/lib/debug/"{bin,.build-id/"${id:0:2}"}
	or1k-elf-objcopy --only-keep-debug root/bin/a "$ROOT/usr/lib/debug/bin/a.debug"
	or1k-elf-objcopy --only-keep-debug root/bin/b "$ROOT/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
	or1k-elf-objcopy --strip-all --add-gnu-debuglink="$ROOT/usr/lib/debug/bin/a.debug" "$ROOT/bin/a"
	or1k-elf-objcopy --strip-all "$ROOT/bin/b"
	works --sysroot "$ROOT"
	[[ $named == 'work_a work_b' ]]
	mprofiler --sysroot "$ROOT" --html="$BATS_TEST_TMPDIR/page.html"
	grep -q work_b "$BATS_TEST_TMPDIR/page.html"
}

@test "a breakpoint waits for its program, and stops in no other at the same address" {
	commands "--sysroot=root $(printf '%q ' "${BOOT[@]}")" 'break leaf_b' continue backtrace continue \
		'print tally_b' 'print tally_a' continue
	says 'waits until a process maps' '^Breakpoint 1, leaf_b \(to=.*<tally_b.sum>, rounds=7000\)' \
		'^#1 .* in work_b' '^#2 .* in init_main' '^Breakpoint 1, leaf_b .*rounds=700\)' \
		'= \{rounds = 0, sum = 7\}' 'tally_a'
	[[ $(grep -c '^Breakpoint 1,' <<<"$output") == 2 ]]
}
