#include "tools/sim/attendants.h"

#include "tools/check/hangs/diagnosis.h"

bool attendants_open(struct attendants *attendants, struct machine *machine,
		     const struct options *options, struct error *err)
{
	if (options->script_part_count) {
		if (options->run_paths.replay_input)
			return fail(err, "a script and --replay-input cannot both give the input");
		attendants->script = script_create(machine, options->script_parts,
						   options->script_part_count, err);
		if (!attendants->script)
			return false;
	}
	return !options->device_log.wanted ||
	       device_log_open(&attendants->device_log, options->device_log.path, &machine->files,
			       err);
}

bool attendants_start(struct attendants *attendants, struct machine *machine, struct error *err)
{
	machine->script = attendants->script;
	machine->diagnosis = attendants->diagnosis = diagnosis_create(machine, err);
	if (attendants->device_log.file)
		machine->device_log = &attendants->device_log;
	return machine->diagnosis != NULL;
}

void attendants_close(struct attendants *attendants)
{
	script_destroy(attendants->script);
	diagnosis_destroy(attendants->diagnosis);
	device_log_close(&attendants->device_log);
}
