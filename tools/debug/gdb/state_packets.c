/* The packets that read and write registers and memory. */
#include <inttypes.h>
#include <string.h>

#include "cpu/isa/spr.h"
#include "tools/debug/gdb/handlers.h"
#include "tools/debug/gdb/registers.h"
#include "tools/machine/inspect/backtrace.h"
#include "tools/machine/inspect/memory.h"

/* Register FIRST_SPR + n is SPR n. The gap keeps the numbers after SR an error, as in or1ksim. */
enum { FIRST_SPR = 0x10000 };

static const struct {
	const char *name;
	uint32_t number;
} described_sprs[] = {
	{ "upr", SPR_UPR },	{ "cpucfgr", SPR_CPUCFGR }, { "evbar", SPR_EVBAR },
	{ "fpcsr", SPR_FPCSR }, { "epcr0", SPR_EPCR },	    { "eear0", SPR_EEAR },
	{ "esr0", SPR_ESR },	{ "maclo", SPR_MACLO },	    { "machi", SPR_MACHI },
	{ "dmr1", SPR_DMR1 },	{ "dmr2", SPR_DMR2 },	    { "dsr", SPR_DSR },
	{ "drr", SPR_DRR },	{ "pmr", SPR_PMR },	    { "picmr", SPR_PICMR },
	{ "picsr", SPR_PICSR }, { "ttmr", SPR_TTMR },	    { "ttcr", SPR_TTCR },
};

static void describe_target(struct reply *xml)
{
	reply_print(xml, "<?xml version='1.0'?><!DOCTYPE target SYSTEM 'gdb-target.dtd'><target>"
			 "<architecture>or1k</architecture>"
			 "<feature name='org.gnu.gdb.or1k.group0'>");
	for (uint32_t i = 0; i < REGISTER_PPC; i++)
		reply_print(xml, "<reg name='r%" PRIu32 "' bitsize='32' type='%s'/>", i,
			    i == STACK_POINTER || i == FRAME_POINTER ? "data_ptr" : "int");
	reply_print(xml, "<reg name='ppc' bitsize='32' type='code_ptr'/>"
			 "<reg name='npc' bitsize='32' type='code_ptr'/>"
			 "<reg name='sr' bitsize='32' type='uint32'/></feature>"
			 "<feature name='orrery.sprs'>");
	for (size_t i = 0; i < ARRAY_LENGTH(described_sprs); i++)
		reply_print(xml,
			    "<reg name='%s' bitsize='32' type='uint32' regnum='%" PRIu32
			    "' group='system' save-restore='no'/>",
			    described_sprs[i].name, FIRST_SPR + described_sprs[i].number);
	reply_print(xml, "</feature></target>");
}

enum answer stub_read_features(struct stub *stub, struct request *request)
{
	struct reply xml = { 0 };
	uint32_t offset;
	uint32_t size;

	if (!request_text(request, "target.xml:") || !request_range(request, &offset, &size))
		return ANSWER_ERROR;
	describe_target(&xml);
	reply_part(&stub->reply, xml.frame, xml.size, offset, size);
	return ANSWER_WRITTEN;
}

static bool take_register(struct request *request, uint32_t *spr)
{
	uint32_t number;

	if (!request_number(request, &number))
		return false;
	*spr = number < REGISTER_COUNT ? register_spr(number) : number - FIRST_SPR;
	return *spr <= SPR_NUMBER_MASK;
}

/*
 * The SPR's value for GDB. After a watchpoint GDB steps once, and ignores the hit if PPC shows that
 * it is now in a delay slot. So if the stub skipped that step in a slot, PPC reads as the PC.
 */
static uint32_t shown_spr(const struct stub *stub, uint32_t spr)
{
	const struct cpu *cpu = stub->machine->cpu;
	uint32_t target;

	return spr == SPR_PPC && stub->skipped_step && cpu_pending_jump(cpu, &target)
		       ? cpu_pc(cpu)
		       : cpu_spr(cpu, spr);
}

/* `saved` is NULL for the running thread. Another has only a PC and some of its GPRs. */
static void reply_with_spr(struct stub *stub, const struct frame_registers *saved, uint32_t spr)
{
	uint32_t gpr = spr - SPR_GPR0;

	if (!saved)
		reply_print(&stub->reply, "%08" PRIx32, shown_spr(stub, spr));
	else if (spr == SPR_NPC && saved->known)
		reply_print(&stub->reply, "%08" PRIx32, saved->pc);
	else if (gpr < GPR_COUNT && saved->known >> gpr & 1)
		reply_print(&stub->reply, "%08" PRIx32, saved->gpr[gpr]);
	else
		reply_print(&stub->reply, "xxxxxxxx");
}

static const struct frame_registers *chosen_registers(const struct stub *stub, struct frame *frame)
{
	return stub_saved_frame(stub, stub->chosen_thread, frame) ? &frame->registers : NULL;
}

enum answer stub_read_registers(struct stub *stub, struct request *request UNUSED)
{
	struct frame frame;
	const struct frame_registers *saved = chosen_registers(stub, &frame);

	for (uint32_t i = 0; i < REGISTER_COUNT; i++)
		reply_with_spr(stub, saved, register_spr(i));
	return ANSWER_WRITTEN;
}

enum answer stub_read_register(struct stub *stub, struct request *request)
{
	struct frame frame;
	uint32_t spr;

	if (!take_register(request, &spr) || !request_is_done(request))
		return ANSWER_ERROR;
	reply_with_spr(stub, chosen_registers(stub, &frame), spr);
	return ANSWER_WRITTEN;
}

/*
 * Sets the PC. GDB moves the PC to call a function, and restores only registers afterwards. So a
 * jump that was pending in a delay slot is kept here, and resumed when the PC comes back.
 */
static void move_pc(struct stub *stub, uint32_t pc)
{
	struct frame_registers now = inspect_registers(stub->machine);
	struct suspended_jump *jump = &stub->suspended_jump;

	debugger_set_pc(stub->debugger, pc);
	stub->moved_pc = true;
	if (jump->pending && jump->slot == pc) {
		jump->pending = false;
		cpu_enter_delay_slot(stub->machine->cpu, jump->target);
		debugger_clear_history(stub->debugger);
	} else if (now.in_delay_slot && stub->is_gdb) {
		*jump = (struct suspended_jump){ true, now.pc, now.jump_target };
	}
}

/* Skips the unchanged values that GDB writes back, since an edit drops history's future. */
static void store_register(struct stub *stub, uint32_t spr, uint32_t value)
{
	if (value == shown_spr(stub, spr))
		return;
	if (spr == SPR_NPC)
		move_pc(stub, value);
	else
		debugger_set_spr(stub->debugger, spr, value);
}

enum answer stub_write_registers(struct stub *stub, struct request *request)
{
	uint8_t values[REGISTER_COUNT][4];
	struct frame frame;

	if (!request_hex(request, (uint8_t *)values, sizeof(values)) || !request_is_done(request) ||
	    chosen_registers(stub, &frame))
		return ANSWER_ERROR;
	for (uint32_t i = 0; i < REGISTER_COUNT; i++)
		store_register(stub, register_spr(i), load_be32(values[i]));
	return ANSWER_OK;
}

enum answer stub_write_register(struct stub *stub, struct request *request)
{
	uint8_t value[4];
	struct frame frame;
	uint32_t spr;

	if (!take_register(request, &spr) || !request_text(request, "=") ||
	    !request_hex(request, value, sizeof(value)) || !request_is_done(request) ||
	    chosen_registers(stub, &frame))
		return ANSWER_ERROR;
	stub->owns_dsr |= spr == SPR_DSR;
	if (spr == SPR_PICSR) /* writing an unchanged value can acknowledge interrupts */
		debugger_set_spr(stub->debugger, spr, load_be32(value));
	else
		store_register(stub, spr, load_be32(value));
	return ANSWER_OK;
}

enum answer stub_read_memory(struct stub *stub, struct request *request)
{
	uint8_t bytes[PACKET_BYTES / 2];
	uint32_t address;
	uint32_t size;
	size_t count;

	if (!request_range(request, &address, &size) || !request_is_done(request))
		return ANSWER_ERROR;
	count = inspect_read(stub->machine, SPACE_DATA, address, bytes,
			     min_u64(size, sizeof(bytes)));
	reply_hex(&stub->reply, bytes, count);
	return count || !size ? ANSWER_WRITTEN : ANSWER_ERROR;
}

static bool write_pages(struct stub *stub, uint32_t address, const uint8_t *bytes, uint32_t size)
{
	struct error ignored;

	if (size && size - 1 > UINT32_MAX - address)
		return false;
	for (uint32_t done = 0, part; done < size; done += part) {
		uint32_t physical;

		part = (uint32_t)min_u64(size - done, PAGE_BYTES - (address + done) % PAGE_BYTES);
		if (!inspect_translate(stub->machine, SPACE_DATA, address + done, &physical) ||
		    !debugger_write(stub->debugger, physical, bytes + done, part, &ignored))
			return false;
		stub->wrote_memory = true;
	}
	return true;
}

static enum answer write_memory(struct stub *stub, struct request *request,
				bool (*take_data)(struct request *, uint8_t *, size_t))
{
	uint8_t bytes[PACKET_BYTES];
	uint32_t address;
	uint32_t size;

	if (!request_range(request, &address, &size) || !request_text(request, ":") ||
	    size > sizeof(bytes) || !take_data(request, bytes, size) || !request_is_done(request))
		return ANSWER_ERROR;
	return write_pages(stub, address, bytes, size) ? ANSWER_OK : ANSWER_ERROR;
}

enum answer stub_write_memory_hex(struct stub *stub, struct request *request)
{
	return write_memory(stub, request, request_hex);
}

enum answer stub_write_memory_binary(struct stub *stub, struct request *request)
{
	return write_memory(stub, request, request_binary);
}
