AC_INIT([Orrery], [0.1.0], [], [orrery])
AC_CONFIG_SRCDIR([cpu/insns.def])
AC_PROG_CC
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
