#!/usr/bin/env bats
# Reports show a source file only where it can be the text that was built.
load ../helpers

START=$BATS_TEST_DIRNAME/calls/start.S

# build NAME [OPTION...]: a program whose lines claim to be those of NAME.
build() {
	printf '#line 1 "%s"\nint main(void) {\n\treturn 0; /* as built */\n}\n' "$1" >main.tmp
	assemble app.elf "$START" -g "${@:2}" -x c main.tmp
}

build_own() {
	build app.c
	tail -n +2 main.tmp >app.c
	touch -d '1 hour ago' app.c
}

# shown TEXT [FOLDER]: the reports that have the text, or for lcov name app.c.
shown() {
	local found=()

	printf '%s\nlist main\n' "${2:+directory $2}" >commands
	profiler --annotate main ${2:+--source "$2"} >annotate 2>warnings
	mprofiler --html - ${2:+--source "$2"} >page
	sim -q --commands=commands "${program:-app.elf}" >console 2>&1 || true
	for report in annotate page console; do
		! grep -qF "$1" "$report" || found+=("$report")
	done
	[[ $(profiler --export lcov ${2:+--source "$2"} 2>&1) != *SF:*/app.c* ]] || found+=(lcov)
	echo "${found[*]}"
}

ALL='annotate page console lcov'

@test "a file that changed after the build is not shown, even if that was before the run" {
	build_own
	sim -q --mprofile app.elf
	[[ $(shown 'as built') == "$ALL" ]]
	mkdir out
	program=out/app.elf
	mv app.elf out
	touch -d '2 minutes ago' "$program"
	sed -i 's/as built/edited/' app.c
	touch -d '1 minute ago' app.c
	[[ $(shown edited) == '' ]]
	grep 'app.c is newer than the program' warnings
	grep -q 'app.c is newer than the program' page
	grep 'app.c is newer than the program' console
}

@test "a later copy of the program, far from its sources, does not make an edit look built" {
	build_own
	touch -d '2 minutes ago' app.elf
	mkdir -p far/far/away
	cd far/far/away
	cp ../../../app.elf .
	sim -q --mprofile app.elf
	[[ $(shown 'as built') == 'annotate console lcov' ]]
	sed -i 's/as built/edited/' ../../../app.c
	touch -d '1 minute ago' ../../../app.c
	[[ $(shown edited) == '' ]]
}

@test "--html says once that it leaves out source from outside the current folder" {
	build_own
	mkdir elsewhere
	cd elsewhere
	sim -q --mprofile ../app.elf
	mprofiler --html page 2>warnings
	[[ $(wc -l <warnings) == 1 && $(<warnings) == *'app.c is hidden or outside'*--source* ]]
	mprofiler --html page --source .. 2>warnings
	[[ ! -s warnings ]]
	grep -q 'as built' page
}

@test "without the program's file, the recording's date is the bound" {
	build_own
	sim -q --mprofile app.elf
	rm app.elf
	profiler --annotate main | grep 'as built'
	touch -d '2 hours ago' sim.mprofile
	[[ $(profiler --annotate main) != *'as built'* ]]
}

@test "naming the folder vouches for a file's date, but not for a text that cannot fit" {
	build_own
	sim -q --mprofile app.elf
	touch -d tomorrow app.c
	[[ $(shown 'as built') == '' && $(shown 'as built' .) == "$ALL" ]]
	echo 'too short a text' >app.c
	[[ $(shown 'too short a text' .) == '' ]]
	printf 'code on\n\na blank line\n' >app.c
	[[ $(shown 'code on' .) == '' ]]
	grep 'not the text that was built' warnings
	refuses 'only with --html' mprofiler --source .
	refuses 'absent is no folder' mprofiler --html page --source absent
	refuses 'app.elf is no folder' profiler --annotate main --source app.elf
}

@test "an MD5 in the line table decides, whatever the date" {
	printf 'first\nas built\n' >app.c
	sum=$(md5sum <app.c | cut -c1-32)
	assemble app.elf - -Wa,--gdwarf-5 <<-END
		.file 0 "$PWD" "app.c" md5 0x$sum
		.file 1 "app.c" md5 0x$sum
		.org 0x100
		.type main, @function
		main: .loc 1 2
		l.nop 1
		.size main, . - main
	END
	sim -q --mprofile app.elf
	touch -d tomorrow app.c
	[[ $(shown 'as built') == "$ALL" ]]
	printf 'first\nas guilt\n' >app.c
	touch -d yesterday app.c
	[[ $(shown 'as guilt') == '' && $(shown 'as guilt' .) == '' ]]
}

@test "a recording cannot pull other files into a page" {
	mkdir -p private work/.hidden
	for file in private/{key.c,notes.txt} work/{notes.txt,.env,.key.c,.hidden/key.c}; do
		printf 'SECRET\nSECRET\nSECRET\n' >"$file"
		touch -d yesterday "$file"
	done
	cd work
	ln -s ../private/key.c link.c
	ln -s notes.txt notes.c
	ln -s ../private folder
	for name in "${PWD%/*}/private/key.c" ../private/key.c link.c folder/key.c .key.c .hidden/key.c; do
		build "$name"
		sim -q --mprofile app.elf
		[[ $(shown SECRET) == 'annotate console' && $(shown SECRET .) != *page* ]]
	done
	for name in notes.txt notes.c .env ../private/notes.txt; do
		build "$name"
		sim -q --mprofile app.elf
		[[ $(shown SECRET) == '' && $(shown SECRET .) == '' ]]
		[[ $(profiler --export lcov) != *SF:*"${name##*/}"* ]]
	done
	build "${BATS_TEST_TMPDIR#/}/private/key.c" "-fdebug-prefix-map=$PWD=/"
	sim -q --mprofile app.elf
	[[ $(shown SECRET) == 'annotate console' && $(shown SECRET ../private) == *page* ]]
	[[ $(cd / && mprofiler -f "$OLDPWD/sim.mprofile" --html -) != *SECRET* ]]
}
