#!/usr/bin/env bats
# make install, make uninstall, and what configure says about a missing library.
load ../helpers

# --old-file keeps make from relinking a program that other tests are running.
make_target() {
	MAKEFLAGS='' make -s -C "$BUILD" --old-file={sim,mprofiler,profiler,libsim.a,libsim.so.0,Makefile} "$@"
}

@test "the installed programs do the main job from any folder" {
	make_target install prefix="$PWD/my tools"
	PATH=$PWD/my\ tools/bin:$PATH
	bounded sim -f "my tools/share/orrery/sim.cfg" --mprofile "$WORKLOADS/queens.or32"
	bounded mprofiler -p 0x100 0x103 | grep -E '^00000100: +1 #$'
	bounded profiler | grep -w attacks
	diff -r -x '*~' "$SRCDIR/doc" "my tools/share/doc/orrery/doc"
}

@test "or1ksim's names lead to the programs" {
	make_target install prefix="$PWD/my tools"
	bounded my\ tools/bin/or1k-elf-sim --enable-mprofile --enable-profile "$WORKLOADS/queens.or32"
	bounded my\ tools/bin/or1k-elf-mprofile -m a 256 256 | grep -E '^00000100: +1$'
	bounded my\ tools/bin/or1k-elf-profile -g sim.profile | grep -w attacks
	make_target install prefix="$PWD/prefixed" transform='s/^/or1k-elf-/'
	[[ ! -L prefixed/bin/or1k-elf-sim && -x prefixed/bin/or1k-elf-mprofile ]]
}

@test "DESTDIR stages the files, and uninstall removes those and no others" {
	mkdir -p stage/opt/bin
	touch stage/opt/bin/other
	make_target install DESTDIR="$PWD/stage" prefix=/opt
	[[ -x stage/opt/bin/sim && -x stage/opt/bin/mprofiler && -x stage/opt/bin/profiler ]]
	make_target uninstall DESTDIR="$PWD/stage" prefix=/opt
	[[ $(find stage ! -type d) == stage/opt/bin/other ]]
}

@test "configure names the package of every missing library" {
	mkdir -p broken/elfutils
	echo '#error absent' | tee broken/elfutils/libdw.h >broken/bfd.h
	run -1 "$SRCDIR/configure" --quiet CPPFLAGS=-Ibroken
	[[ $output == *"apt-get install libdw-dev binutils-dev libiberty-dev"* ]]
	[[ ! -e Makefile ]]
}
