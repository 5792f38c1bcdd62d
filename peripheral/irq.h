/*
 * Interrupt lines. A line runs from one source to a numbered input of a sink, which is an interrupt
 * controller. Lines may share an input, which is then high while any of them is raised. A sink that
 * has a line of its own into another sink is a cascaded controller.
 */
#ifndef PERIPHERAL_IRQ_H
#define PERIPHERAL_IRQ_H

#include <stdbool.h>
#include <stdint.h>

struct irq_line {
	struct irq_sink *sink;
	uint32_t input;
	bool raised;
	struct irq_line *next; /* into the same sink */
};

struct irq_sink {
	/* Called whenever a line is set, even if the input's level stays the same. */
	void (*set_input)(void *self, uint32_t input, bool raised);
	bool (*is_unmasked)(const void *self, uint32_t input);
	void *self;
	const struct irq_line *output; /* NULL for the processor's PIC */
	struct irq_line *lines;
};

/* Call once for each line, which must then last for as long as the sink is used. */
void irq_connect(struct irq_line *line, struct irq_sink *sink, uint32_t input);

void irq_set(struct irq_line *line, bool raised);

/* Whether any line into this input is raised. */
bool irq_input_is_high(const struct irq_sink *sink, uint32_t input);

/* Whether every controller between the line and the processor lets it through. */
bool irq_is_unmasked(const struct irq_line *line);

#define NO_PIC_INPUT UINT32_MAX

/* The input of the processor's PIC at which the line ends up; NO_PIC_INPUT if it is unconnected. */
uint32_t irq_pic_input(const struct irq_line *line);

#endif
