#include "tools/machine/board/xml.h"

#include <ctype.h>
#include <expat.h>
#include <stdlib.h>
#include <string.h>

#include "support/base/bytes.h"

enum { MAX_DEPTH = 64 };

struct xml_builder {
	XML_Parser parser;
	const struct xml_request *request;
	struct xml_element *root, *open;
	struct xml_element **link; /* where the next element goes */
	uint32_t depth, skipped_depth;
	uint32_t blank_lines; /* before the declaration, where expat allows none */
	struct bytes text;    /* since the last tag */
	const char *problem;
};

static void stop(struct xml_builder *builder, const char *problem)
{
	builder->problem = problem;
	XML_StopParser(builder->parser, XML_FALSE);
}

static uint32_t present_line(const struct xml_builder *builder)
{
	return (uint32_t)XML_GetCurrentLineNumber(builder->parser) + builder->blank_lines;
}

static bool is_skipped(const struct xml_builder *builder, const char *tag)
{
	const char *const *skipped = builder->request->skipped;

	while (*skipped && strcmp(*skipped, tag) != 0)
		skipped++;
	return builder->skipped_depth || (*skipped && builder->open);
}

static void on_start(void *self, const char *tag, const char **attributes)
{
	struct xml_builder *builder = self;
	struct xml_element *element;

	if (is_skipped(builder, tag)) {
		builder->skipped_depth++;
		return;
	}
	element = ++builder->depth <= MAX_DEPTH ? calloc(1, sizeof(*element) + strlen(tag) + 1)
						: NULL;
	if (!element) {
		stop(builder, builder->depth > MAX_DEPTH ? "elements are nested over 64 deep"
							 : "out of memory");
		return;
	}
	memcpy(element->tag, tag, strlen(tag) + 1);
	element->line = present_line(builder);
	element->parent = builder->open;
	*builder->link = builder->open = element;
	builder->link = &element->first_child;
	builder->text.size = 0;
	while (*attributes && strcmp(*attributes, builder->request->attribute) != 0)
		attributes += 2;
	element->attribute = *attributes ? strdup(attributes[1]) : NULL;
	if (*attributes && !element->attribute)
		stop(builder, "out of memory");
}

static void on_text(void *self, const char *text, int length)
{
	struct xml_builder *builder = self;

	while (length && !builder->text.size && isspace((unsigned char)*text)) {
		text++;
		length--;
	}
	if (length && !builder->skipped_depth)
		bytes_append(&builder->text, text, (size_t)length);
}

static void on_end(void *self, const char *tag)
{
	struct xml_builder *builder = self;
	struct xml_element *element = builder->open;
	struct bytes *text = &builder->text;

	(void)tag;
	if (builder->problem)
		return;
	if (builder->skipped_depth) {
		builder->skipped_depth--;
		return;
	}
	while (text->size && isspace(text->data[text->size - 1]))
		text->size--;
	if (text->size)
		element->text = strndup((const char *)text->data, text->size);
	if (text->failed || (text->size && !element->text))
		stop(builder, "out of memory");
	text->size = 0;
	builder->depth--;
	builder->open = element->parent;
	builder->link = &element->next;
}

struct xml_element *xml_parse(const char *text, const struct xml_request *request,
			      struct error *err)
{
	struct xml_builder builder = { .parser = XML_ParserCreate("ISO-8859-1"),
				       .request = request };

	if (!builder.parser) {
		error_set(err, "out of memory");
		return NULL;
	}
	for (; isspace((unsigned char)*text); text++)
		builder.blank_lines += *text == '\n';
	builder.link = &builder.root;
	XML_SetUserData(builder.parser, &builder);
	XML_SetElementHandler(builder.parser, on_start, on_end);
	XML_SetCharacterDataHandler(builder.parser, on_text);
	if (XML_Parse(builder.parser, text, (int)strlen(text), XML_TRUE) != XML_STATUS_OK) {
		error_set(err, "%s:%u: bad XML: %s", request->name, present_line(&builder),
			  builder.problem ? builder.problem
					  : XML_ErrorString(XML_GetErrorCode(builder.parser)));
		xml_free(builder.root);
		builder.root = NULL;
	}
	XML_ParserFree(builder.parser);
	bytes_free(&builder.text);
	return builder.root;
}

void xml_free(struct xml_element *root)
{
	while (root) {
		struct xml_element *element = root;

		if (element->first_child) {
			root = element->first_child;
			element->first_child = NULL;
			continue;
		}
		root = element->next ? element->next : element->parent;
		free(element->text);
		free(element->attribute);
		free(element);
	}
}

struct xml_element *xml_child(const struct xml_element *element, const char *tag)
{
	struct xml_element *child = element ? element->first_child : NULL;

	while (child && strcmp(child->tag, tag) != 0)
		child = child->next;
	return child;
}
