#include "tools/check/handlers/race_report.h"

#include <inttypes.h>

/* Bounds the memory that a suppressed race on every element of an array takes. */
enum { MAX_KEYS = 1 << 16 };

/* `address` is 0 unless the finding was suppressed, since a suppression may name the object. */
struct race_key {
	uint32_t pc, caller, address, is_proved;
};

static bool is_known(const struct race_reporter *reporter, struct race_key key)
{
	return intern_find(&reporter->reported, &key, sizeof(key)) != INTERN_FAILED;
}

/* Without memory for the key, the race is merely reported again. */
static void remember(struct race_reporter *reporter, struct race_key key)
{
	if (reporter->reported.count == MAX_KEYS)
		intern_clear(&reporter->reported);
	intern(&reporter->reported, &key, sizeof(key));
}

static void describe(struct error *what, enum race_verdict verdict, const char *object,
		     uint32_t from, uint32_t to)
{
	if (verdict == RACE_NEARLY_LOST)
		error_set(what,
			  "%s is read, modified and written with interrupts enabled, and a handler "
			  "has changed it right afterwards; a little earlier, that change would "
			  "have been lost",
			  object);
	else
		error_set(what,
			  "a change of %s from 0x%" PRIx32 " to 0x%" PRIx32
			  " is lost: code that read it earlier now stores a value made from the "
			  "old one",
			  object, from, to);
}

void race_report(struct race_reporter *reporter, enum race_verdict verdict,
		 const struct suspect *suspect, const struct check_site *store, uint32_t changed_to)
{
	struct findings *findings = reporter->findings;
	const struct update *update = &suspect->update;
	struct race_key key = { store->backtrace.pcs[0],
				store->backtrace.depth > 1 ? store->backtrace.pcs[1] : 0, 0, true };
	const struct race_key noted = { .pc = key.pc };
	struct address_name object, label = { "" };
	struct error what;
	struct finding finding;

	if (is_known(reporter, verdict == RACE_PROVED ? key : noted) ||
	    is_known(reporter,
		     (struct race_key){ key.pc, key.caller, update->variable.address, true }))
		return;
	object = inspect_name(findings->machine, SPACE_DATA, update->variable.address);
	describe(&what, verdict, object.text[0] ? object.text : "a variable", suspect->value,
		 changed_to);
	name_append(&label, "changed%s%s%s at", suspect->writer.site.task.text[0] ? " by " : "",
		    suspect->writer.site.task.text,
		    strchr(suspect->writer.site.task.text, ',') ? "," : "");
	finding = (struct finding){
		.kind = FINDING_DATA_RACE,
		.what = what.message,
		.object = object.text[0] ? object.text : NULL,
		.task = store->task.text[0] ? store->task.text : NULL,
		.notes = verdict == RACE_MAY_BE_MEANT
				 ? "This is no race if the two sides took turns by other means.\n"
				 : NULL,
		.where = store->backtrace,
		.related = { { "read at", 1, .pcs = { update->read_pc } },
			     suspect->writer.site.backtrace },
	};
	finding.related[1].label = label.text;
	if (verdict != RACE_PROVED)
		findings_print_note(findings, &finding);
	else if (!findings_report(findings, &finding))
		key.address = update->variable.address;
	if (verdict == RACE_PROVED)
		remember(reporter, key);
	remember(reporter, noted);
}
