dnl After changing this file, run autoconf and commit configure too.
AC_INIT([Orrery], [0.1.0], [], [orrery])
AC_PREREQ([2.69])
AC_CONFIG_SRCDIR([cpu/isa/insns.def])
AC_ARG_PROGRAM
AC_PROG_CC
AC_CHECK_TOOL([AR], [ar], [ar])
AC_CHECK_TOOL([OBJCOPY], [objcopy], [objcopy])

dnl ORRERY_MISSING(WHAT, PACKAGES): noted now and reported at the end, so that one run names all.
AC_DEFUN([ORRERY_MISSING], [missing="$missing $1,"; packages="$packages $2"])

dnl ORRERY_LIBRARY(NAME, HEADER, FUNCTION, PACKAGE)
AC_DEFUN([ORRERY_LIBRARY], [
	found=no
	AC_CHECK_HEADER([$2], [AC_CHECK_LIB([$1], [$3], [found=yes])])
	AS_IF([test $found = yes], [LIBS="-l$1 $LIBS"], [ORRERY_MISSING([lib$1], [$4])])])

missing= packages=
LIBS="-lm $LIBS"
AC_SEARCH_LIBS([dlopen], [dl])
ORRERY_LIBRARY([z], [zlib.h], [inflate], [zlib1g-dev])
ORRERY_LIBRARY([zstd], [zstd.h], [ZSTD_compress2], [libzstd-dev])
ORRERY_LIBRARY([elf], [gelf.h], [elf_memory], [libelf-dev])

dnl These are loaded when a run first needs them, so only the headers are needed here.
AC_CHECK_HEADER([expat.h], [], [ORRERY_MISSING([libexpat], [libexpat1-dev])])
AC_CHECK_HEADER([jansson.h], [], [ORRERY_MISSING([libjansson], [libjansson-dev])])
AC_CHECK_HEADER([elfutils/libdw.h], [], [ORRERY_MISSING([libdw], [libdw-dev])])
AC_CHECK_HEADER([readline/readline.h], [], [ORRERY_MISSING([readline], [libreadline-dev])],
	[#include <stdio.h>])

dnl The shared libbfd changes its name with every update of binutils, so link the static one.
dnl It needs libsframe from binutils 2.40 on.
AC_MSG_CHECKING([how to link libbfd])
other_libs=$LIBS
for bfd_libs in "-lbfd -liberty -lsframe" "-lbfd -liberty" no; do
	test "$bfd_libs" = no && break
	LIBS="-Wl,-Bstatic $bfd_libs -Wl,-Bdynamic $other_libs"
	AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <bfd.h>]],
		[[return !bfd_openr("a", "srec") || bfd_init() != BFD_INIT_MAGIC;]])], [break])
done
AC_MSG_RESULT([$bfd_libs])
AS_IF([test "$bfd_libs" = no], [ORRERY_MISSING([libbfd], [binutils-dev libiberty-dev])])
AC_CHECK_HEADER([libiberty/demangle.h], [], [ORRERY_MISSING([libiberty], [libiberty-dev])])

dnl libsim.so can hold only archives that are position-independent, which Debian's libsframe is not.
AC_MSG_CHECKING([how to link libbfd into a shared library])
program_libs=$LIBS program_flags=$LDFLAGS
LDFLAGS="$LDFLAGS -shared -fPIC"
for SHARED_BFD in "-Wl,-Bstatic $bfd_libs -Wl,-Bdynamic" \
	"-Wl,-Bstatic -lbfd -liberty -Wl,-Bdynamic -lsframe" "-lbfd -liberty"; do
	LIBS=$SHARED_BFD
	AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <bfd.h>]], [[return !bfd_openr("a", "srec");]])],
		[break])
done
LIBS=$program_libs LDFLAGS=$program_flags
AC_MSG_RESULT([$SHARED_BFD])
AC_SUBST([SHARED_BFD])
AC_SUBST([STATIC_BFD], ["-Wl,-Bstatic $bfd_libs -Wl,-Bdynamic"])

dnl ORRERY_OPTIONAL(NAME, HEADER, PURPOSE, IF-FOUND): --without-NAME leaves the library out.
AC_DEFUN([ORRERY_OPTIONAL], [
	AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [do without lib$1 ($3)])])
	found=no
	AS_IF([test "$with_$1" != no], [AC_CHECK_HEADER([$2], [found=yes])])
	AS_IF([test $found = yes], [$4],
		[test "$with_$1" = yes], [ORRERY_MISSING([lib$1], [lib$1-dev])],
		[AC_MSG_NOTICE([building without lib$1, so there will be no $3])])])

dnl These too are loaded when a run first needs them.
ORRERY_OPTIONAL([sdl2], [SDL2/SDL.h], [window for the displays],
	[CPPFLAGS="$CPPFLAGS -DHAVE_SDL2"])
ORRERY_OPTIONAL([slirp], [slirp/libslirp.h], [networking without root],
	[CPPFLAGS="$CPPFLAGS -DHAVE_SLIRP"])
ORRERY_OPTIONAL([fdt], [libfdt.h], [generated device trees],
	[CPPFLAGS="$CPPFLAGS -DHAVE_FDT"])

dnl Reading the programs' relocations is a tenth of a short run, unless they are packed. A linker
dnl that cannot pack them only warns.
AC_MSG_CHECKING([whether relocations can be packed])
program_flags=$LDFLAGS
LDFLAGS="$LDFLAGS -Wl,--fatal-warnings,-z,pack-relative-relocs"
AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <features.h>
#if !__GLIBC_PREREQ(2, 36)
#error the loader cannot unpack them
#endif]])], [packed=yes], [packed=no])
LDFLAGS=$program_flags
AS_IF([test $packed = yes], [LDFLAGS="$LDFLAGS -Wl,-z,pack-relative-relocs"])
AC_MSG_RESULT([$packed])

AS_IF([test -n "$missing"],
	[AC_MSG_ERROR([cannot find$missing so Orrery cannot be built.
On Debian or Ubuntu: apt-get install$packages])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
