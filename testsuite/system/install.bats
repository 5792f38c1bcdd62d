#!/usr/bin/env bats
# make install, uninstall and dist, and what configure says about a missing library.
# shellcheck disable=SC2154 # run sets stderr
load ../helpers

# --old-file keeps make from relinking a program that other tests are running.
make_target() {
	MAKEFLAGS='' make -s -C "$BUILD" --old-file={sim,mprofiler,profiler,libsim.a,libsim.so.0,Makefile} "$@"
}

setup_file() {
	export PREFIX="$BATS_FILE_TMPDIR/my tools"
	make_target install prefix="$PREFIX"
}

# completions WORD...: what bash would offer for the last word, on one line.
completions() {
	# shellcheck disable=SC2016 # for the inner shell
	PATH=$PREFIX/bin:$PATH bash -c 'source "$0/$1" && complete -p "$1" >/dev/null &&
		COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) && _orrery "$1" "${@: -1}" "${@: -2:1}" &&
		echo "${COMPREPLY[*]}"' "$PREFIX/share/bash-completion/completions" "$@"
}

@test "the installed programs do the main job from any folder" {
	PATH=$PREFIX/bin:$PATH
	bounded sim -f "$PREFIX/share/orrery/sim.cfg" --mprofile "$WORKLOADS/queens.or32"
	bounded mprofiler -p 0x100 0x103 | grep -E '^00000100: +1 #$'
	bounded profiler | grep -w attacks
	diff -r -x '*~' "$SRCDIR/doc" "$PREFIX/share/doc/orrery/doc"
	cmp "$SRCDIR/support/trace/README.md" "$PREFIX/share/doc/orrery/support/trace/README.md"
}

@test "every example configuration makes a machine, with no warning" {
	assemble exits.elf <<<'.org 0x100; l.ori r3, r0, 0; l.nop 1'
	for board in firmware linux screen; do
		run -123 --separate-stderr sim -q -f "$PREFIX/share/orrery/examples/$board.cfg" \
			--max-instructions=1 exits.elf
		[[ $stderr != *warning* ]]
	done
}

@test "a man page has every word of --help, and groff finds no fault in it" {
	for program in sim mprofiler profiler; do
		groff -man -ww -Tascii -P-cbou -rLL=2000n "$PREFIX/share/man/man1/$program.1" >page 2>faults
		[[ ! -s faults ]]
		"$program" --help | sed -E 's/^(Usage|Exit status|Example)://; s/^([^ ].*):$/\1/' >help
		[[ $(tr -d ' \n' <page | sed -E 's/DESCRIPTION|OPTIONS|EXITSTATUS|EXAMPLE//g') == \
			*"SYNOPSIS$(tr -d ' \n' <help)SEEALSO"* ]]
	done
}

@test "a man page lists every option even if the program cannot run on the installing host" {
	for program in sim mprofiler profiler; do
		printf '\177ELF\0' >"$program"
		chmod +x "$program"
	done
	DESTDIR=$PWD/root INSTALL=install VERSION=1 transform='' bindir=/bin datadir=/share \
		docdir=/doc mandir=/man "$SRCDIR/tools/package/install" install programs
	for program in sim mprofiler profiler; do
		groff -man -ww -Tascii -P-cbou -rLL=2000n "root/man/man1/$program.1" >page 2>faults
		[[ ! -s faults ]]
		grep -oP -e '--[a-z][a-z-]*' page >described
		"$BUILD/$program" --help | sed -nE 's/^  (-., |    )(--[a-z-]+).*/\2/p' >listed
		(($(wc -l <listed) > 20))
		run -1 grep -vxFf described listed
	done
}

@test "bash completes every option of --help, and values" {
	for program in sim mprofiler profiler; do
		completions "$program" -- | tr ' ' '\n' | tr -d = >offered
		"$program" --help | sed -nE 's/^  (-., |    )(--[a-z-]+).*/\2/p' >listed
		(($(wc -l <listed) > 20))
		run -1 grep -vxFf offered listed
	done
	[[ $(completions or1k-elf-sim --max-c) == --max-cycles= ]]
	[[ $(completions sim --timing =) == 'or1200 mor1kx flat off' ]]
	[[ $(completions sim --engine = i) == interpreter ]]
	[[ $(completions mprofiler --by line,obj) == line,object ]]
	[[ $(completions mprofiler --sort = d) == 'dmiss device dbus dmisses dtlbmisses dl2misses dl2writebacks drowmisses' ]]
	[[ $(completions profiler --export '') == 'callgrind folded lcov perfetto' ]]
	[[ -z $(completions sim --file sim.c) ]]
}

@test "or1ksim's names lead to the programs" {
	bounded "$PREFIX/bin/or1k-elf-sim" --enable-mprofile --enable-profile "$WORKLOADS/queens.or32"
	bounded "$PREFIX/bin/or1k-elf-mprofile" -m a 256 256 | grep -E '^00000100: +1$'
	bounded "$PREFIX/bin/or1k-elf-profile" -g sim.profile | grep -w attacks
	make_target install prefix="$PWD/prefixed" transform='s/^/or1k-elf-/'
	[[ ! -L prefixed/bin/or1k-elf-sim && -x prefixed/bin/or1k-elf-mprofile ]]
}

@test "DESTDIR stages the files, and uninstall removes those and no others" {
	mkdir -p stage/opt/bin
	touch stage/opt/bin/other
	make_target install DESTDIR="$PWD/stage" prefix=/opt
	[[ -x stage/opt/bin/sim && -x stage/opt/bin/mprofiler && -x stage/opt/bin/profiler ]]
	make_target uninstall DESTDIR="$PWD/stage" prefix=/opt
	[[ $(find stage ! -type d) == stage/opt/bin/other && -z $(find stage -name orrery) ]]
}

@test "the tarball has the sources and no more, and makes the same tarball again" {
	"$SRCDIR/tools/package/make-tarball" orrery-1
	tar -xzf orrery-1.tar.gz
	[[ -x orrery-1/configure && -f orrery-1/cpu/isa/insns.def && ! -e orrery-1/.git ]]
	mkdir -p again orrery-1/{obj,testsuite/firmware/build}
	touch orrery-1/{sim,config.status,obj/main.o,testsuite/firmware/build/main.o}
	env --chdir=again ../orrery-1/tools/package/make-tarball orrery-1
	diff <(tar -tzf orrery-1.tar.gz) <(tar -tzf again/orrery-1.tar.gz)
}

@test "configure names the package of every missing library" {
	mkdir -p broken/elfutils
	echo '#error absent' | tee broken/elfutils/libdw.h >broken/bfd.h
	run -1 "$SRCDIR/configure" --quiet CPPFLAGS=-Ibroken
	[[ $output == *"apt-get install libdw-dev binutils-dev libiberty-dev"* ]]
	[[ ! -e Makefile ]]
}
