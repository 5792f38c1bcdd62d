#include "support/host/shared_library.h"

#include <dlfcn.h>
#include <string.h>

bool shared_library_load(const char *file, const char *names, void *pointers, struct error *err)
{
	void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);

	for (char *next = pointers; *names; names += strlen(names) + 1) {
		void *address = library ? dlsym(library, names) : NULL;

		if (!address)
			return fail(err, "cannot load %.*s: %s", (int)strcspn(file, ".-"), file,
				    dlerror());
		next = mempcpy(next, &address, sizeof(address));
	}
	return true;
}
