#include "tools/run/monitors.h"

#include "tools/check/handlers/check.h"
#include "tools/check/hangs/deadlocks.h"
#include "tools/check/hangs/diagnosis.h"
#include "tools/check/memory/check.h"
#include "tools/check/script/script.h"

/* The memory checker comes first among the observers, since the other checks consult it. */
static bool start_checks(struct run_monitors *monitors, struct machine *machine, finding_set checks,
			 struct error *err)
{
	struct findings *findings = &monitors->findings;
	finding_set wanted = checks & ~findings_suppressed(findings);

	monitors->checker = checker_create(machine, findings, checks, err);
	if (!monitors->checker)
		return false;
	if (wanted & FINDING_BIT(FINDING_UNKNOWN_SPR))
		spr_check_start(&monitors->spr_check, findings, monitors->checker);
	if (wanted & FINDING_BIT(FINDING_DEADLOCK))
		warn_if_deadlocks_are_hidden(machine, checks != findings_of_group(FINDINGS_CHECK));
	if (!(wanted & HANDLER_FINDINGS))
		return true;
	monitors->handler_checks = handler_checks_create(findings, monitors->checker, wanted, err);
	return monitors->handler_checks != NULL;
}

bool run_monitors_start(struct run_monitors *monitors, struct machine *machine, finding_set checks,
			struct error *err)
{
	struct device_log *device_log = monitors->device_log.file ? &monitors->device_log : NULL;

	if (checks && !start_checks(monitors, machine, checks, err))
		return false;
	monitors->diagnosis =
		diagnosis_create(machine, &monitors->findings, monitors->script, device_log, err);
	monitors->checks = checks;
	if (monitors->diagnosis)
		diagnosis_use_checker(monitors->diagnosis, monitors->checker);
	if (monitors->diagnosis && checks & FINDING_BIT(FINDING_DEADLOCK))
		diagnosis_check_deadlocks(monitors->diagnosis);
	return monitors->diagnosis != NULL;
}

bool run_monitors_catch_up(struct run_monitors *monitors, bool goes_on)
{
	return (goes_on ? checker_hand_over(monitors->checker)
			: checker_catch_up(monitors->checker)) &&
	       !handler_checks_failed(monitors->handler_checks);
}

void run_monitors_close(struct run_monitors *monitors)
{
	checker_finish(monitors->checker, true);
	handler_checks_destroy(monitors->handler_checks);
	spr_check_stop(&monitors->spr_check);
	checker_destroy(monitors->checker);
	script_destroy(monitors->script);
	diagnosis_destroy(monitors->diagnosis);
	device_log_close(&monitors->device_log);
	findings_free(&monitors->findings);
}
