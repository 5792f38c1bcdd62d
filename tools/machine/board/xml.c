#include "tools/machine/board/xml.h"

#include <ctype.h>
#include <expat.h>
#include <string.h>

#include "support/base/bytes.h"
#include "support/host/shared_library.h"

enum { MAX_DEPTH = 64, TAG_SLOTS = 256 };

/* clang-format off */
#define EXPAT_FUNCTIONS(X) \
	X(XML_ErrorString) X(XML_GetCurrentByteIndex) X(XML_GetErrorCode) X(XML_Parse) \
	X(XML_ParserCreate) X(XML_ParserFree) X(XML_SetCharacterDataHandler) \
	X(XML_SetElementHandler) X(XML_SetUserData) X(XML_StopParser)
/* clang-format on */

struct xml_builder {
	struct {
		EXPAT_FUNCTIONS(LIBRARY_POINTER)
	} expat;
	XML_Parser parser;
	const struct xml_request *request;
	struct xml_element *root, *open;
	struct xml_element **link; /* where the next element goes */
	uint32_t depth, skipped_depth;
	struct arena *arena;
	uint8_t tag_slots[TAG_SLOTS]; /* by hash: a tag's number plus one, or 0 */
	const char *start;	      /* of what expat is given */
	const char *line_end;	      /* of the line of the last element */
	uint32_t line;
	struct bytes text; /* since the last tag */
	const char *problem;
};

static void stop(struct xml_builder *builder, const char *problem)
{
	builder->problem = problem;
	builder->expat.XML_StopParser(builder->parser, XML_FALSE);
}

/* expat's own count of lines would add a sixth to its time. */
static uint32_t present_line(struct xml_builder *builder)
{
	const char *at = builder->start + builder->expat.XML_GetCurrentByteIndex(builder->parser);

	for (; *builder->line_end && builder->line_end < at; builder->line++)
		builder->line_end = strchrnul(builder->line_end + 1, '\n');
	return builder->line;
}

/* The slot that has the tag, or the empty one where it belongs. */
static uint8_t *find_tag(struct xml_builder *builder, const char *name)
{
	uint8_t hash = 0;

	for (const char *at = name; *at; at++)
		hash = (uint8_t)(3 * hash + *at);
	while (builder->tag_slots[hash] &&
	       strcmp(builder->request->tags[builder->tag_slots[hash] - 1], name) != 0)
		hash++;
	return &builder->tag_slots[hash];
}

static void on_start(void *self, const char *name, const char **attributes)
{
	struct xml_builder *builder = self;
	const uint32_t tag = builder->skipped_depth ? XML_OTHER_TAG : *find_tag(builder, name) - 1U;
	struct xml_element *parent = builder->open;
	struct xml_element *element;

	if (builder->depth + builder->skipped_depth == MAX_DEPTH) {
		stop(builder, "elements are nested over 64 deep");
		return;
	}
	if (tag == XML_OTHER_TAG && parent) {
		builder->skipped_depth++;
		return;
	}
	element = arena_allocate(builder->arena, sizeof(*element));
	if (!element) {
		stop(builder, "out of memory");
		return;
	}
	*element = (struct xml_element){ parent, .line = present_line(builder), .tag = tag };
	builder->depth++;
	if (parent)
		parent->child_tags |= 1ULL << tag;
	*builder->link = builder->open = element;
	builder->link = &element->first_child;
	builder->text.size = 0;
	while (*attributes && strcmp(*attributes, builder->request->attribute) != 0)
		attributes += 2;
	if (*attributes)
		element->attribute =
			arena_text(builder->arena, attributes[1], strlen(attributes[1]));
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
		element->text = arena_text(builder->arena, (const char *)text->data, text->size);
	if (text->failed || (text->size && !element->text))
		stop(builder, "out of memory");
	text->size = 0;
	builder->depth--;
	builder->open = element->parent;
	builder->link = &element->next;
}

struct xml_element *xml_parse(const char *text, const struct xml_request *request,
			      struct arena *arena, struct error *err)
{
	struct xml_builder builder = {
		.request = request, .arena = arena, .line_end = strchrnul(text, '\n'), .line = 1
	};

	if (!shared_library_load("libexpat.so.1", EXPAT_FUNCTIONS(LIBRARY_NAME), &builder.expat,
				 err))
		return NULL;
	for (uint8_t tag = 0; request->tags[tag]; tag++)
		*find_tag(&builder, request->tags[tag]) = tag + 1;
	builder.parser = builder.expat.XML_ParserCreate("ISO-8859-1");
	if (!builder.parser) {
		error_set(err, "out of memory");
		return NULL;
	}
	/* expat allows no blank before the declaration. */
	while (isspace((unsigned char)*text))
		text++;
	builder.start = text;
	builder.link = &builder.root;
	builder.expat.XML_SetUserData(builder.parser, &builder);
	builder.expat.XML_SetElementHandler(builder.parser, on_start, on_end);
	builder.expat.XML_SetCharacterDataHandler(builder.parser, on_text);
	if (builder.expat.XML_Parse(builder.parser, text, (int)strlen(text), XML_TRUE) !=
	    XML_STATUS_OK) {
		error_set(err, "%s:%u: bad XML: %s", request->name, present_line(&builder),
			  builder.problem
				  ? builder.problem
				  : builder.expat.XML_ErrorString(
					    builder.expat.XML_GetErrorCode(builder.parser)));
		builder.root = NULL;
	}
	builder.expat.XML_ParserFree(builder.parser);
	bytes_free(&builder.text);
	return builder.root;
}
