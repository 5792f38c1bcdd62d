/* What the portable part of the translator needs to know of an x86-64 host. */
#include "cpu/translator/x86_64/emit.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

/* Jump targets are aligned to the size of the host's instruction fetch. */
enum { FETCH_WINDOW_BYTES = 32 };

static bool init(struct translator *translator, struct error *err)
{
#ifdef __x86_64__
	uint32_t eax, ebx, ecx, edx; // NOLINT(readability-isolate-declaration)

	if (!translator->cpu->config.baseline_x86 && __get_cpuid(1, &eax, &ebx, &ecx, &edx) &&
	    ecx & bit_MOVBE)
		translator->host_features = HAS_MOVBE;
	return code_buffer_open(&translator->buffer, 2 * (size_t)HALF_BUFFER_BYTES, err);
#else
	(void)translator;
	return fail(err, "the translator needs an x86-64 host");
#endif
}

void align_code(struct translator *translator)
{
	translator->hot.position += -translator->hot.position % FETCH_WINDOW_BYTES;
}

static void drop_last_jump(struct translator *translator)
{
	translator->hot.position -= X86_JUMP_BYTES;
}

static void patch_jump(struct translator *translator, uint32_t jump, uint32_t target)
{
	x86_retarget(&translator->hot, jump, target);
}

const struct backend x86_64_backend = {
	.engine = ENGINE_TRANSLATOR,
	.init = init,
	.start = emit_trampolines,
	.emit = emit_translation,
	.patch_jump = patch_jump,
	.enter = enter_code,
	.align = align_code,
	.drop_last_jump = drop_last_jump,
	.move_window = move_window,
};
