# Arguments and host files for an unmodified newlib program.
# shellcheck disable=SC2154 # run sets stderr
load ../helpers

setup_file() {
	"$SRCDIR/testsuite/guests/or1k-cc" "$GUESTS" -O2 -g "$SRCDIR/testsuite/guests/files.c" \
		-o "$BATS_FILE_TMPDIR/files.or32" 2>/dev/null
}

# files [OPTION...] -- COMMAND...: runs the program, and prints its lines without their CR.
files() {
	sim -q "$BATS_FILE_TMPDIR/files.or32" "$@" | tr -d '\r'
	return "${PIPESTATUS[0]}"
}

folder() {
	mkdir -p data/inner
	seq 100000 >data/numbers
	echo secret >outside
}

@test "arguments reach main as they were typed, with or without a folder" {
	run -0 files -- echo 'two words' --check '' é -x
	[ "$output" = $'echo [two words]\n--check []\né [-x]' ]
	run -0 files --dir=. --check -- a b
	[ "$output" = 'a [b]' ]
}

@test "files are read, written, appended to, renamed and removed, on both engines" {
	local engine
	for engine in translator interpreter; do
		rm -rf data && folder
		run -0 files --dir=data --engine=$engine --check --mprofile=$engine -- copy numbers inner/twice \
			append numbers inner/twice rename inner/twice moved size moved size inner tail moved \
			copy numbers gone remove gone scratch temporary
		[ "$output" = $'file 1177790\nother 0\n1177786 000\nkept' ]
		cat data/numbers data/numbers | cmp - data/moved
		[ "$(find data -type f | sort | paste -sd' ')" = 'data/moved data/numbers' ]
	done
	cmp translator interpreter
}

@test "nothing outside the folder can be reached, by path or by link" {
	local path
	folder
	ln -s ../outside data/relative
	ln -s "$PWD/outside" data/absolute
	ln -s .. data/up
	ln -s ../created data/dangling
	ln -s inner/../numbers data/harmless
	mkfifo data/fifo
	for path in ../outside "$PWD/outside" inner/../../outside relative absolute up/outside dangling fifo; do
		run -2 files --dir=data -- tail "$path" copy numbers "$path"
		[ "$output" = $'Permission denied\nPermission denied' ]
	done
	run -5 files --dir=data -- size relative remove up/outside remove ../outside rename ../outside in \
		rename numbers up/out
	[ "$(sort -u <<<"$output")" = 'Permission denied' ]
	run -1 files --dir=data -- rename relative linked tail linked tail harmless
	[ "$output" = $'Permission denied\n588891 000' ]
	[[ $(<outside) == secret && ! -e created && ! -e out ]]
}

@test "without --dir no file can be reached, even by a program that makes the calls itself" {
	folder
	run -1 files -- tail outside
	[ "$output" = 'Function not implemented' ]
	cat >direct.c <<-'EOF'
		#include <reent.h>
		__asm__("direct: l.nop 0x4f01\n l.jr r9\n l.nop");
		int direct(struct _reent *, const char *, int, int);
		int main(void) { return direct(_REENT, "outside", 0, 0) != -1; }
	EOF
	"$SRCDIR/testsuite/guests/or1k-cc" "$GUESTS" direct.c -o direct.or32
	sim -q direct.or32 -- argument
}

@test "a replay repeats the run from the log, and leaves the folder alone" {
	folder
	files --dir=data --record-input=log --mprofile=first -- copy numbers copy tail copy >first.txt
	rm data/numbers data/copy
	files --dir=data --replay-input=log --mprofile=second >second.txt
	cmp first.txt second.txt
	cmp first second
	[ ! -e data/copy ]
}

@test "a snapshot goes on with the files that were open" {
	folder
	run -123 files --dir=data --max-instructions=500000 --save=snapshot -- tail numbers
	run -0 files --dir=data --restore=snapshot
	[ "$output" = '588891 000' ]
	refuses 'only that one has the option --dir' sim -q --restore=snapshot "$BATS_FILE_TMPDIR/files.or32"
}

@test "running backwards and forwards again writes nothing twice, and a new future gets its own replies" {
	folder
	run -0 files --dir=data -i -- append numbers copy size copy <<-'EOF'
		break size_of
		continue
		reverse-continue
		continue
		continue
	EOF
	[[ $output == *'file 588895'* ]]
	cmp data/numbers data/copy
	run -0 files --dir=data -i -- size numbers tail numbers <<-'EOF'
		break exit
		continue
		break _stat_r
		reverse-continue
		set var *(char *)$r4 = 0
		continue
	EOF
	[[ $output == *'No such file or directory'*'588891 000'* ]]
}

@test "a folder or a program that cannot serve is refused" {
	local program=$BATS_FILE_TMPDIR/files.or32
	refuses '--dir: cannot use the folder none: No such file' sim --dir=none "$program"
	or1k-elf-strip "$program" -o stripped.or32
	refuses "--dir needs a program with newlib's start-up code and its symbols" sim --dir=. stripped.or32
	refuses 'arguments need a program with' sim stripped.or32 -- argument
	refuses "a newlib program's arguments follow --" sim "$program" argument
	refuses 'cannot be over 64 KiB' sim "$program" -- "$(printf '%070000d' 0)"
}

@test "tmpfile works in the folder, and leaves nothing there" {
	mkdir data
	run -0 files --dir=data -- scratch '' scratch ''
	[ "$output" = $'kept\nkept' ]
	[ -z "$(ls -A data)" ]
	run -1 files -- scratch ''
	[ "$output" = 'Function not implemented' ]
}
