/* What files.c, which opens programs, offers to mapped_files.c, which chooses among them. */
#ifndef TOOLS_GUEST_FILES_INTERNAL_H
#define TOOLS_GUEST_FILES_INTERNAL_H

#include "support/base/bytes.h"
#include "tools/guest/files.h"

enum likeness { UNKNOWN_BUILD, SAME_BUILD, OTHER_BUILD };

/* Compares the program's build id with this one. Either may be absent. */
enum likeness compare_builds(const struct program *program, struct cursor id);

/* `*program` is NULL if the sysroot has no such file. Fails for one that is no program. */
bool files_open_in_sysroot(struct guest_files *files, const char *guest_path,
			   const struct program **program, struct error *err);

#endif
