/* An XML file as a tree of elements. Only this module uses expat. */
#ifndef TOOLS_MACHINE_BOARD_XML_H
#define TOOLS_MACHINE_BOARD_XML_H

#include <stdint.h>

#include "support/base/error.h"

struct xml_element {
	struct xml_element *parent, *first_child, *next;
	char *text;	 /* without the blanks around it; NULL if there is none */
	char *attribute; /* the one that was asked for, or NULL */
	uint32_t line;
	char tag[];
};

struct xml_request {
	const char *name;      /* of the file, for messages */
	const char *attribute; /* the only one that is kept */
	const char *const
		*skipped; /* tags of elements that are left out, with all that they hold */
};

/* Returns the root, or NULL. The text is taken as bytes, whatever encoding it declares. */
struct xml_element *xml_parse(const char *text, const struct xml_request *request,
			      struct error *err);
void xml_free(struct xml_element *root);

/* The first child with this tag, or NULL. `element` may be NULL. */
struct xml_element *xml_child(const struct xml_element *element, const char *tag);

#endif
