/* The way into libdw, with care for how it runs out of memory. */
#ifndef SUPPORT_IMAGE_OPEN_DWARF_H
#define SUPPORT_IMAGE_OPEN_DWARF_H

#include <elfutils/libdw.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>

/*
 * NULL if the file has no debugging information, or with errno set to ENOMEM. Where libdw cannot
 * return from a failed allocation it would exit with status 1, which may be a guest's. An abort
 * reaches tools/last_resort.c instead.
 */
static inline Dwarf *open_dwarf(Elf *elf)
{
	Dwarf *dwarf;

	errno = 0;
	dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	if (dwarf)
		dwarf_new_oom_handler(dwarf, abort);
	return dwarf;
}

/* Gives one unit at each call. `cursor` starts as NULL. Sets `failed` if memory runs out. */
static inline bool next_unit(Dwarf *dwarf, Dwarf_CU **cursor, Dwarf_Die *unit, bool *failed)
{
	int status;

	errno = 0;
	status = dwarf_get_units(dwarf, *cursor, cursor, NULL, NULL, unit, NULL);
	*failed |= status != 0 && errno == ENOMEM;
	return status == 0;
}

#endif
