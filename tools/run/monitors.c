#include "tools/run/monitors.h"

#include "tools/check/hangs/diagnosis.h"
#include "tools/check/memory/check.h"
#include "tools/check/script/script.h"

bool run_monitors_start(struct run_monitors *monitors, struct machine *machine, finding_set checks,
			struct error *err)
{
	struct device_log *device_log = monitors->device_log.file ? &monitors->device_log : NULL;

	if (checks) {
		monitors->checker = checker_create(machine, &monitors->findings, checks, err);
		if (!monitors->checker)
			return false;
	}
	monitors->diagnosis =
		diagnosis_create(machine, &monitors->findings, monitors->script, device_log, err);
	monitors->checks = checks;
	if (monitors->diagnosis)
		diagnosis_use_checker(monitors->diagnosis, monitors->checker);
	if (monitors->diagnosis && checks & FINDING_BIT(FINDING_DEADLOCK))
		diagnosis_check_deadlocks(monitors->diagnosis);
	return monitors->diagnosis != NULL;
}

void run_monitors_close(struct run_monitors *monitors)
{
	checker_destroy(monitors->checker);
	script_destroy(monitors->script);
	diagnosis_destroy(monitors->diagnosis);
	device_log_close(&monitors->device_log);
	findings_free(&monitors->findings);
}
