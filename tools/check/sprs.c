#include "tools/check/sprs.h"

#include <inttypes.h>

#include "cpu/isa/spr.h"
#include "mem/mmu.h"
#include "tools/machine/inspect/sprs.h"

/*
 * The manual lets an absent SPR read as 0 and ignore writes. Portable code relies on that to turn
 * off or invalidate whatever there may be, without asking first.
 */
static bool is_harmless(const struct absent_spr *use)
{
	uint32_t group = use->number >> SPR_GROUP_SHIFT;
	bool is_mmu = group == GROUP_DMMU || group == GROUP_IMMU;

	if (!use->is_architected)
		return false;
	if (!use->is_write)
		return use->number == SPR_FPCSR; /* kernels save it with or without an FPU */
	return use->value == 0 || group == GROUP_DCACHE || group == GROUP_ICACHE ||
	       (is_mmu && (use->number & SPR_INDEX_MASK) == MMU_INVALIDATE);
}

static struct address_name name_of(uint32_t number)
{
	const struct spr_description *spr = spr_numbered(number);
	struct address_name name = { "" };

	if (!spr)
		name_append(&name, "SPR 0x%04" PRIx32, number);
	else if (spr->count == 1)
		name_append(&name, "%s", spr->name);
	else
		name_append(&name, "%s%" PRIu32, spr->name, number - spr->number);
	return name;
}

static void report(struct spr_check *check, const struct absent_spr *use,
		   const struct check_site *site)
{
	const struct address_name name = name_of(use->number);
	struct address_name what = { "" };
	const struct finding finding = { .kind = FINDING_UNKNOWN_SPR,
					 .what = what.text,
					 .object = name.text,
					 .task = site->task.text[0] ? site->task.text : NULL,
					 .where = site->backtrace };

	name_append(&what, "%s (group %" PRIu32 ", register %" PRIu32 ") is %s, but %s; %s",
		    name.text, use->number >> SPR_GROUP_SHIFT, use->number & SPR_INDEX_MASK,
		    use->is_write ? "written" : "read",
		    use->is_architected ? "this processor is configured without it"
					: "the architecture has no such register",
		    use->is_write ? "the write has no effect" : "it gives 0");
	findings_report(check->findings, &finding);
}

static void on_absent_spr(void *self, const struct cpu_event *event)
{
	struct spr_check *check = self;
	const struct absent_spr *use = event->absent_spr;
	struct check_site site = { 0 };
	uint32_t known = check->seen.count;

	if (is_harmless(use) || !checker_describe_site(check->checker, use->pc, &site))
		return;

	const uint32_t key[] = { use->pc, site.backtrace.pcs[1], use->number };

	if (intern(&check->seen, key, sizeof(key)) >= known)
		report(check, use, &site);
}

void spr_check_start(struct spr_check *check, struct findings *findings, struct checker *checker)
{
	*check = (struct spr_check){ findings, checker,
				     .observer = { on_absent_spr, check,
						   .events = CPU_EVENT_ABSENT_SPR } };
	cpu_observe(findings->machine->cpu, &check->observer);
}

void spr_check_stop(struct spr_check *check)
{
	if (check->findings)
		cpu_unobserve(check->findings->machine->cpu, &check->observer);
	intern_clear(&check->seen);
}
