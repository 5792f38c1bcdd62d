#include "tools/check/findings.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "support/base/nearest.h"
#include "support/image/source_names.h"
#include "tools/check/findings_text.h"
#include "tools/machine/inspect/names.h"

_Static_assert(FINDING_KIND_COUNT <= 64, "a finding_set has a bit for each kind");

static const struct {
	const char *name;
	enum finding_group group;
} kinds[FINDING_KIND_COUNT] = {
#define FINDING(kind, name, group) { name, FINDINGS_##group },
#include "tools/check/findings.def"
#undef FINDING
};

struct suppression {
	finding_set kinds;
	struct suppression *next;
	char pattern[]; /* empty to match everything */
};

const char *finding_name(enum finding_kind kind)
{
	return kinds[kind].name;
}

finding_set findings_of_group(enum finding_group group)
{
	finding_set set = 0;

	for (uint32_t kind = 0; kind < FINDING_KIND_COUNT; kind++)
		if (kinds[kind].group == group)
			set |= FINDING_BIT(kind);
	return set;
}

static bool add_named(const char *word, finding_set allowed, finding_set *set, struct error *err)
{
	struct nearest nearest = { .wanted = word };
	size_t length = strlen(word);
	finding_set named = strcmp(word, "all") == 0 ? allowed : 0;

	for (uint32_t kind = 0; kind < FINDING_KIND_COUNT; kind++) {
		const char *name = kinds[kind].name;

		if (!(allowed & FINDING_BIT(kind)))
			continue;
		nearest_consider(&nearest, name);
		if ((strncmp(name, word, length) == 0 && name[length] == '-') ||
		    fnmatch(word, name, 0) == 0)
			named |= FINDING_BIT(kind);
	}
	*set |= named;
	return named || nearest_fail(&nearest, "finding", err);
}

static bool parse_names(const char *names, const char *end, finding_set allowed, finding_set *set,
			struct error *err)
{
	*set = 0;
	for (size_t length; names <= end; names += length + 1) {
		char word[64];

		length = min_u64(strcspn(names, ","), (size_t)(end - names));
		snprintf(word, sizeof(word), "%.*s", (int)min_u64(length, sizeof(word) - 1), names);
		if (!add_named(word, allowed, set, err))
			return false;
	}
	return true;
}

bool findings_parse_set(const char *names, finding_set allowed, finding_set *set, struct error *err)
{
	return parse_names(names, names + strlen(names), allowed, set, err);
}

bool findings_suppress(struct findings *findings, const char *text, struct error *err)
{
	const char *end = text + strcspn(text, ":");
	const char *pattern = *end ? end + 1 : end;
	size_t size = strlen(pattern) + 1;
	struct suppression *suppression;
	finding_set set;

	if (!parse_names(text, end, ~findings_of_group(FINDINGS_TEST), &set, err))
		return false;
	suppression = malloc(sizeof(*suppression) + size);
	if (!suppression)
		return fail_no_memory(err);
	suppression->kinds = set;
	suppression->next = findings->suppressions;
	memcpy(suppression->pattern, pattern, size);
	findings->suppressions = suppression;
	return true;
}

finding_set findings_suppressed(const struct findings *findings)
{
	finding_set set = 0;

	for (const struct suppression *at = findings->suppressions; at; at = at->next)
		if (!at->pattern[0])
			set |= at->kinds;
	return set;
}

static bool matches(const char *pattern, const char *text)
{
	return text && (name_answers_to(text, pattern) || fnmatch(pattern, text, 0) == 0);
}

static bool mentions(struct image *image, const struct finding *finding, const char *pattern)
{
	struct frame lines[MAX_BACKTRACE_LINES];
	size_t count = backtrace_lines(image, &finding->where, lines);

	for (size_t i = 0; i < count; i++)
		if (matches(pattern, lines[i].function) ||
		    matches(pattern, inspect_file_name(&lines[i].line)))
			return true;
	return matches(pattern, finding->object);
}

static bool is_suppressed(const struct findings *findings, const struct finding *finding)
{
	for (const struct suppression *at = findings->suppressions; at; at = at->next)
		if (at->kinds & FINDING_BIT(finding->kind) &&
		    (!at->pattern[0] ||
		     mentions(findings->machine->setup.image, finding, at->pattern)))
			return true;
	return false;
}

static struct backtrace backtrace_of(const struct frame *frames, size_t count)
{
	struct backtrace backtrace = { 0 };

	for (size_t i = 0; i < count && backtrace.depth < BACKTRACE_DEPTH; i++) {
		if (frames[i].inlined)
			continue;
		backtrace.files[backtrace.depth] = frames[i].placed;
		backtrace.pcs[backtrace.depth++] = frames[i].site + frames[i].placed.bias;
	}
	return backtrace;
}

struct backtrace findings_backtrace_from(struct machine *machine,
					 const struct frame_registers *registers)
{
	struct frame frames[MAX_BACKTRACE_LINES];

	return backtrace_of(
		frames, inspect_backtrace_from(machine, registers, frames, MAX_BACKTRACE_LINES));
}

struct backtrace findings_backtrace_of_task(struct machine *machine, const struct frame *saved)
{
	struct frame frames[MAX_BACKTRACE_LINES];

	return backtrace_of(frames,
			    inspect_task_backtrace(machine, saved, frames, MAX_BACKTRACE_LINES));
}

struct backtrace findings_backtrace(struct machine *machine)
{
	struct frame_registers registers = inspect_registers(machine);

	return findings_backtrace_from(machine, &registers);
}

static bool is_same(const struct finding *a, const struct finding *b)
{
	/* Every task waits at the same place in the kernel. */
	if (a->kind == FINDING_DEADLOCK)
		return a->kind == b->kind && strcmp(a->what, b->what) == 0;
	return a->kind == b->kind && a->where.pcs[0] == b->where.pcs[0] &&
	       a->where.files[0].image == b->where.files[0].image &&
	       (a->where.depth < 2 || b->where.depth < 2 || a->where.pcs[1] == b->where.pcs[1]);
}

/* Copies the finding and, after it, its texts into one allocation. */
static struct kept_finding *copy(const struct kept_finding *original)
{
	struct kept_finding packed = *original;
	struct finding *finding = &packed.finding;
	const char **texts[5 + RELATED_BACKTRACES] = { &finding->what, &finding->object,
						       &finding->task, &finding->notes,
						       &finding->where.label };
	size_t size = sizeof(packed);
	struct kept_finding *kept;
	char *room;

	for (size_t i = 0; i < RELATED_BACKTRACES; i++)
		texts[ARRAY_LENGTH(texts) - 1 - i] = &finding->related[i].label;
	for (size_t i = 0; i < ARRAY_LENGTH(texts); i++)
		size += *texts[i] ? strlen(*texts[i]) + 1 : 0;
	kept = malloc(size);
	if (!kept)
		return NULL;
	room = (char *)(kept + 1);
	for (size_t i = 0; i < ARRAY_LENGTH(texts); i++) {
		const char *text = *texts[i];

		if (text) {
			*texts[i] = room;
			room = stpcpy(room, text) + 1;
		}
	}
	*kept = packed;
	return kept;
}

/*
 * The files must be found now: another overlay or process may be there when they are printed. Only
 * the innermost calls of an overlay can be taken to be those of the one in memory.
 */
static void find_files(const struct machine *machine, struct backtrace *backtrace, bool is_open)
{
	struct placed_image *files = backtrace->files;

	for (uint32_t i = 0; i < backtrace->depth; i++) {
		if (!files[i].image)
			files[i] = i ? inspect_image_of_call(machine, backtrace->pcs[i], is_open)
				     : inspect_image_at(machine, backtrace->pcs[i]);
		if (i && files[i - 1].overlay && !files[i].overlay)
			is_open = false;
	}
}

static void find_all_files(const struct machine *machine, struct finding *finding)
{
	find_files(machine, &finding->where, true);
	for (size_t i = 0; i < RELATED_BACKTRACES; i++)
		find_files(machine, &finding->related[i], false);
}

static void let_earlier_ones_pass(const struct findings *findings)
{
	if (findings->before_report)
		findings->before_report(findings->lagging);
}

bool findings_report(struct findings *findings, const struct finding *finding)
{
	return findings_report_from(findings, finding, findings->machine->clock.now);
}

bool findings_report_from(struct findings *findings, const struct finding *finding, uint64_t cycle)
{
	struct machine *machine = findings->machine;
	struct kept_finding fresh = { .finding = *finding, .cycle = cycle };
	struct kept_finding **link = &findings->first;

	let_earlier_ones_pass(findings);
	if (!finding->where.depth)
		fresh.finding.where = findings_backtrace(machine);
	find_all_files(machine, &fresh.finding);
	if (is_suppressed(findings, &fresh.finding))
		return false;
	while (*link && !is_same(&(*link)->finding, &fresh.finding))
		link = &(*link)->next;
	if (!*link) {
		finding_print(findings, &fresh);
		findings->count++;
		*link = copy(&fresh);
		findings->out_of_memory |= !*link;
	}
	if (findings->observe && *link && (*link)->cycle == fresh.cycle)
		findings->observe(findings->observer, *link);
	return true;
}

void findings_print_note(const struct findings *findings, const struct finding *finding)
{
	struct finding note = *finding;
	FILE *out;

	let_earlier_ones_pass(findings);
	find_all_files(findings->machine, &note);
	out = is_suppressed(findings, &note) ? NULL : findings_open_messages(findings);
	if (out) {
		finding_print_to(out, findings->machine->setup.image, "note", &note);
		fclose(out);
	}
}

void findings_set_cycle(struct findings *findings, uint32_t first, uint64_t cycle)
{
	uint32_t number = 0;

	for (struct kept_finding *at = findings->first; at; at = at->next)
		if (number++ >= first)
			at->cycle = cycle;
}

bool findings_include(const struct findings *findings, finding_set set)
{
	for (const struct kept_finding *at = findings->first; at; at = at->next)
		if (set & FINDING_BIT(at->finding.kind))
			return true;
	return findings->out_of_memory;
}

void findings_free(struct findings *findings)
{
	while (findings->first) {
		struct kept_finding *kept = findings->first;

		findings->first = kept->next;
		free(kept);
	}
	while (findings->suppressions) {
		struct suppression *suppression = findings->suppressions;

		findings->suppressions = suppression->next;
		free(suppression);
	}
}
