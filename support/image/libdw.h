/* libdw, which is loaded when debugging information is first read. */
#ifndef SUPPORT_IMAGE_LIBDW_H
#define SUPPORT_IMAGE_LIBDW_H

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <elfutils/libdwfl.h>

#include "support/host/shared_library.h"

/* clang-format off */
#define LIBDW_FUNCTIONS(X) \
	X(dwarf_aggregate_size) X(dwarf_attr) X(dwarf_attr_integrate) X(dwarf_begin_elf) \
	X(dwarf_child) X(dwarf_cu_getdwarf) X(dwarf_cu_info) X(dwarf_diecu) X(dwarf_diename) \
	X(dwarf_dieoffset) X(dwarf_end) X(dwarf_entrypc) X(dwarf_errmsg) X(dwarf_filesrc) \
	X(dwarf_formaddr) X(dwarf_formblock) X(dwarf_formref_die) X(dwarf_formstring) \
	X(dwarf_formudata) X(dwarf_get_units) X(dwarf_getelf) X(dwarf_getfuncs) \
	X(dwarf_getlocation) X(dwarf_getlocation_addr) X(dwarf_getlocation_attr) \
	X(dwarf_getlocation_implicit_value) X(dwarf_getsrc_die) X(dwarf_getsrcfiles) \
	X(dwarf_getsrclines) X(dwarf_hasattr) X(dwarf_hasattr_integrate) X(dwarf_haspc) \
	X(dwarf_highpc) X(dwarf_lineaddr) X(dwarf_linebeginstatement) X(dwarf_lineendsequence) \
	X(dwarf_lineno) X(dwarf_linesrc) X(dwarf_lowpc) X(dwarf_new_oom_handler) \
	X(dwarf_next_cfi) X(dwarf_offdie) X(dwarf_onesrcline) X(dwarf_peel_type) X(dwarf_ranges) \
	X(dwarf_siblingof) X(dwarf_srclang) X(dwarf_tag) X(dwfl_version)
/* clang-format on */

struct libdw {
	LIBDW_FUNCTIONS(LIBRARY_POINTER)
};

/* Written once, and the same for every image. Whoever has a Dwarf or a part of one may call it. */
extern struct libdw libdw;

/* Call this on each thread that will use the library. */
bool libdw_load(struct error *err);

#endif
