/* An XML file as a tree of elements. Only this module uses expat. */
#ifndef TOOLS_MACHINE_BOARD_XML_H
#define TOOLS_MACHINE_BOARD_XML_H

#include <stdint.h>

#include "support/base/arena.h"
#include "support/base/error.h"

#define XML_OTHER_TAG UINT32_MAX

struct xml_element {
	struct xml_element *parent, *first_child, *next;
	char *text;	     /* without the blanks around it; NULL if there is none */
	char *attribute;     /* the one that was asked for, or NULL */
	uint64_t child_tags; /* a bit for each tag that a child has */
	uint32_t line;
	uint32_t tag; /* its place in the request's list; only the root can be XML_OTHER_TAG */
};

struct xml_request {
	const char *name;      /* of the file, for messages */
	const char *attribute; /* the only one that is kept */
	const char *const
		*tags; /* at most 64; other elements are left out, with all that they hold */
};

/*
 * Returns the root, which is in the arena, or NULL. The text is taken as bytes, whatever encoding
 * it declares.
 */
struct xml_element *xml_parse(const char *text, const struct xml_request *request,
			      struct arena *arena, struct error *err);

static inline bool xml_has_child(const struct xml_element *element, uint32_t tag)
{
	return element->child_tags >> tag & 1;
}

/* The first child with this tag, or NULL. `element` may be NULL. */
static inline const struct xml_element *xml_child(const struct xml_element *element, uint32_t tag)
{
	const struct xml_element *child =
		element && xml_has_child(element, tag) ? element->first_child : NULL;

	while (child && child->tag != tag)
		child = child->next;
	return child;
}

#endif
