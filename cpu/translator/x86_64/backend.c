/* What the portable part of the translator needs to know of an x86-64 host. */
#include "cpu/translator/x86_64/emit.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

/* Jump targets are aligned to the size of the host's instruction fetch. */
enum { FETCH_WINDOW_BYTES = 32 };

bool backend_init(struct translator *translator, struct error *err)
{
#ifdef __x86_64__
	uint32_t eax, ebx, ecx, edx; // NOLINT(readability-isolate-declaration)

	(void)err;
	if (!translator->cpu->config.baseline_x86 && __get_cpuid(1, &eax, &ebx, &ecx, &edx) &&
	    ecx & bit_MOVBE)
		translator->host_features = HAS_MOVBE;
	return true;
#else
	(void)translator;
	return fail(err, "the translator needs an x86-64 host");
#endif
}

void align_code(struct translator *translator)
{
	translator->hot.position += -translator->hot.position % FETCH_WINDOW_BYTES;
}

void drop_last_jump(struct translator *translator)
{
	translator->hot.position -= X86_JUMP_BYTES;
}

void patch_jump(struct translator *translator, uint32_t jump, uint32_t target)
{
	x86_retarget(&translator->hot, jump, target);
}
