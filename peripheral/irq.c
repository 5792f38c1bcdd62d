#include "peripheral/irq.h"

void irq_connect(struct irq_line *line, struct irq_sink *sink, uint32_t input)
{
	*line = (struct irq_line){ .sink = sink, .input = input, .next = sink->lines };
	sink->lines = line;
}

bool irq_input_is_high(const struct irq_sink *sink, uint32_t input)
{
	for (const struct irq_line *line = sink->lines; line; line = line->next)
		if (line->input == input && line->raised)
			return true;
	return false;
}

void irq_set(struct irq_line *line, bool raised)
{
	const struct irq_sink *sink = line->sink;

	line->raised = raised;
	sink->set_input(sink->self, line->input, irq_input_is_high(sink, line->input));
}

bool irq_is_unmasked(const struct irq_line *line)
{
	while (line && line->sink->is_unmasked(line->sink->self, line->input))
		line = line->sink->output;
	return !line;
}

uint32_t irq_pic_input(const struct irq_line *line)
{
	if (!line->sink)
		return NO_PIC_INPUT;
	while (line->sink->output)
		line = line->sink->output;
	return line->input;
}
