#include "cpu/translator/translator.h"

#include <stddef.h>

struct translator *translator_create(struct cpu *cpu, struct error *err)
{
	(void)cpu;
	error_set(err, "there is no translator for this host");
	return NULL;
}

void translator_destroy(struct translator *translator)
{
	(void)translator;
}

void translator_run(struct translator *translator, uint64_t budget)
{
	(void)translator, (void)budget;
}

void translator_drop_page(struct translator *translator, struct code_page *page)
{
	(void)translator, (void)page;
}

void translator_flush(struct translator *translator)
{
	(void)translator;
}

void translator_add_totals(const struct translator *translator, struct totals *totals)
{
	(void)translator, (void)totals;
}
