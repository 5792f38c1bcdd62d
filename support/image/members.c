#include "support/image/members.h"

#include <string.h>

/* NOLINTNEXTLINE(misc-no-recursion): types nest only as deeply as they were read */
bool type_find_member(const struct data_type *type, const char *path, struct data_member *found)
{
	size_t length = strcspn(path, ".");

	for (size_t i = 0; i < type->member_count; i++) {
		const struct data_member *member = &type->members[i];
		const char *rest = path;

		if (member->name) {
			if (strncmp(member->name, path, length) != 0 || member->name[length])
				continue;
			if (!path[length]) {
				*found = *member;
				return true;
			}
			rest += length + 1;
		}
		if (type_find_member(member->type, rest, found)) {
			found->offset += member->offset;
			return true;
		}
	}
	return false;
}
