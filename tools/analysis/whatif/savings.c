#include "tools/analysis/whatif/savings.h"

#include "tools/analysis/common/alloc.h"

struct savings {
	const struct caches *caches;
};

struct savings *savings_attach(struct replay *replay, const struct caches *caches,
			       struct error *err)
{
	struct savings *self;

	if (!recording_load_image(replay->recording, err))
		return NULL;
	self = must_calloc(1, sizeof(*self));
	self->caches = caches;
	return self;
}

void savings_destroy(struct savings *savings)
{
	free(savings);
}

void savings_table(struct savings *savings, struct table *table)
{
	(void)savings;
	table->name = "savings";
	TABLE_ADD_COLUMNS(table, 0, "kind", "change", "saving", "percent", "command");
}
