/* Serves VAPI, or1ksim's protocol for test benches that drive pins: one TCP client per device. */
#ifndef TOOLS_OR1KSIM_VAPI_SERVER_H
#define TOOLS_OR1KSIM_VAPI_SERVER_H

#include "tools/machine/machine.h"

/*
 * machine_create, with a server for the devices if section VAPI is enabled. machine_start then
 * waits until every device with a vapi_id has its client.
 */
struct machine *vapi_create_machine(struct machine_setup setup, struct error *err);

#endif
