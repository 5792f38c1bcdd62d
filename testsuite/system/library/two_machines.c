/* two_machines BOARD GUEST ECHO: embeds machines through orrery.h, and must print nothing. */
#include <orrery.h>
#include <string.h>

#include "expect.h"

enum { LINE = 5, ACKNOWLEDGE = 12 };

struct mailbox {
	struct orrery *machine;
	uint32_t number;
	uint32_t written[16];
	char output[64];
	int messages;
};

static bool on_read(void *context, const struct orrery_access *access, uint32_t *value)
{
	const struct mailbox *mailbox = context;

	EXPECT(strcmp(access->device, "mailbox") == 0);
	EXPECT(access->address == 0xa0000000 + access->offset);
	*value = mailbox->number;
	return access->size == 4;
}

static bool on_write(void *context, const struct orrery_access *access, uint32_t value)
{
	struct mailbox *mailbox = context;

	mailbox->written[access->offset] = value;
	if (access->offset == ACKNOWLEDGE)
		orrery_set_interrupt(mailbox->machine, LINE, false);
	return true;
}

static void on_output(void *context, const void *bytes, size_t size)
{
	struct mailbox *mailbox = context;
	size_t used = strlen(mailbox->output);

	EXPECT(used + size < sizeof(mailbox->output));
	memcpy(mailbox->output + used, bytes, size);
}

static void on_message(void *context, const char *text)
{
	struct mailbox *mailbox = context;

	EXPECT(strstr(text, "0xa0000003"));
	mailbox->messages++;
}

static void start(struct mailbox *mailbox, const char *const *arguments)
{
	const struct orrery_host host = {
		mailbox, on_read, on_write, on_output, on_message, false
	};
	struct orrery_error error = { "" };

	mailbox->machine = orrery_create(arguments, &host, &error);
	fputs(error.message, stderr);
	EXPECT(mailbox->machine);
}

static void finish(struct mailbox *mailbox)
{
	struct orrery *machine = mailbox->machine;
	char report[32];

	EXPECT(orrery_run(machine, ORRERY_FOREVER) == ORRERY_IDLE);
	EXPECT(orrery_set_interrupt(machine, LINE, true));
	EXPECT(orrery_run(machine, ORRERY_FOREVER) == ORRERY_EXITED);
	EXPECT(orrery_exit_value(machine) == (int32_t)mailbox->number);
	EXPECT(mailbox->written[5] == (mailbox->number & 0xff));
	EXPECT(mailbox->written[10] == (mailbox->number & 0xffff));
	EXPECT(mailbox->written[ACKNOWLEDGE] == 1);
	EXPECT(mailbox->messages == 1 && orrery_read_spr(machine, ORRERY_GPR(21)) == 0);
	snprintf(report, sizeof(report), "report(0x%08x);\n", mailbox->number);
	EXPECT(strcmp(mailbox->output, report) == 0);
	EXPECT(orrery_destroy(machine, NULL));
}

static void run_two_in_turn(const char *board, const char *guest)
{
	struct mailbox first = { .number = 0x11223344 };
	struct mailbox second = { .number = 0x55667788 };
	uint8_t byte = 1;

	start(&first, (const char *[]){ "-f", board, guest, NULL });
	start(&second, (const char *[]){ guest, "--timing=flat", "--mprofile", "-f", board, NULL });
	for (uint64_t i = 1; i <= 20; i++) {
		EXPECT(orrery_step(first.machine, 1) == ORRERY_DONE);
		EXPECT(orrery_step(second.machine, 2) == ORRERY_DONE);
		EXPECT(orrery_instructions(first.machine) == i);
		EXPECT(orrery_instructions(second.machine) == 2 * i);
	}
	EXPECT(orrery_run(first.machine, 5000000) == ORRERY_DONE);
	EXPECT(orrery_cycles(first.machine) == 5000020);
	EXPECT(orrery_write_memory(first.machine, 0x1000, &byte, 1) == 1);
	EXPECT(orrery_read_memory(second.machine, 0x1000, &byte, 1) == 1 && byte == 0);
	finish(&first);
	finish(&second);
}

static void talk_to_a_uart(const char *echo)
{
	struct mailbox mailbox = { 0 };

	start(&mailbox, (const char *[]){ echo, NULL });
	EXPECT(orrery_run(mailbox.machine, 100000) == ORRERY_DONE);
	EXPECT(orrery_send(mailbox.machine, 0, "x", 1) && !orrery_send(mailbox.machine, 1, "y", 1));
	EXPECT(orrery_run(mailbox.machine, 10000000) == ORRERY_EXITED);
	EXPECT(strcmp(mailbox.output, "x") == 0);
	EXPECT(orrery_destroy(mailbox.machine, NULL));
}

static void expect_refusal(const char *argument, const char *reason)
{
	struct orrery_error error;

	EXPECT(!orrery_create((const char *[]){ argument, NULL }, NULL, &error));
	EXPECT(strstr(error.message, reason));
}

int main(int argc, char **argv)
{
	EXPECT(argc == 4);
	expect_refusal("absent.elf", "absent.elf");
	expect_refusal("--nonsense", "--nonsense");
	expect_refusal("--max-cycles=5", "--max-cycles");
	run_two_in_turn(argv[1], argv[2]);
	talk_to_a_uart(argv[3]);
	return 0;
}
