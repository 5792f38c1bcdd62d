/* The two sides of a data race, and their wording as a finding or a note. */
#ifndef TOOLS_CHECK_HANDLERS_RACE_REPORT_H
#define TOOLS_CHECK_HANDLERS_RACE_REPORT_H

#include "support/base/intern.h"
#include "tools/check/handlers/update.h"
#include "tools/check/memory/check.h"

/* Orders stores and exceptions, by counting these. */
struct race_time {
	uint64_t exceptions;
	uint64_t switches; /* returns to other code than the last exception interrupted */
};

/* A store that has changed a watched word. */
struct writer {
	struct check_site site;
	struct race_time time;
	uint32_t mode; /* SR[SM], SR[TEE] and SR[IEE] */
	uint32_t core;
};

/* An update whose variable has changed since it was read. */
struct suspect {
	struct update update;
	struct writer writer;
	uint32_t value;		/* that the variable had */
	bool may_have_released; /* the code could have told the writer to go ahead */
};

enum race_verdict {
	RACE_PROVED,	   /* the update is lost, and nothing can have ordered the two sides */
	RACE_MAY_BE_MEANT, /* the update is lost, but the two sides may have taken turns */
	RACE_NEARLY_LOST,  /* the update was over just before the interrupt */
};

/* Zero but for `findings` is a reporter that has reported nothing. */
struct race_reporter {
	struct findings *findings;
	struct intern_table reported;
};

/* `store` is where the update ends, and `changed_to` what the writer has left in the variable. */
void race_report(struct race_reporter *reporter, enum race_verdict verdict,
		 const struct suspect *suspect, const struct check_site *store,
		 uint32_t changed_to);

#endif
