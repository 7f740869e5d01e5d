// Scans XML for the tags of wanted records, through a sliding window, and gives each record to libxml2 by itself.
#include "memcheck/records.h"

#include <libxml/parser.h>

// Room for 500 frames in each of several stacks, all with very long names.
#define LONGEST_RECORD (8 << 20)
#define WINDOW (2 * LONGEST_RECORD)
#define LONGEST_NAME 32
#define LONGEST_MESSAGE 16384

struct scanner {
	const struct record_visitor *visitor;
	xmlParserCtxt *parser;
	struct record record;
	uint32_t depth;
	bool is_in_leaf;
	FP_ARRAY(uint8_t) escaped;
	uint64_t broken;
};

static void on_start(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri, int namespace_count,
					 const xmlChar **namespaces, int attribute_count, int defaulted_count, const xmlChar **attributes)
{
	(void)prefix, (void)uri, (void)namespace_count, (void)namespaces;
	(void)attribute_count, (void)defaulted_count, (void)attributes;
	struct scanner *scanner = context;
	FP_PUSH(&scanner->record.elements,
			(struct element){(const char *)name, scanner->depth++, scanner->record.text.count});
	scanner->is_in_leaf = true;
}

static void on_end(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
	(void)name, (void)prefix, (void)uri;
	struct scanner *scanner = context;
	scanner->depth--;
	scanner->is_in_leaf = false;
}

// Valgrind passes names through in whatever encoding they have. Parsing as Latin-1 and undoing that keeps their bytes.
static void on_text(void *context, const xmlChar *text, int length)
{
	struct scanner *scanner = context;
	struct record *record = &scanner->record;
	if (!scanner->is_in_leaf || length <= 0)
		return;
	size_t start = record->text.count;
	int size = length;
	FP_RESIZE(&record->text, start + (size_t)length);
	UTF8Toisolat1(record->text.items + start, &size, text, &length);
	record->text.count = start + (size_t)size;
	FP_LAST(&record->elements)->size += (size_t)size;
}

static void ignore_message(void *context, const char *format, ...)
{
	(void)context, (void)format;
}

static void append(struct scanner *scanner, struct fp_bytes bytes)
{
	size_t start = scanner->escaped.count;
	FP_RESIZE(&scanner->escaped, start + bytes.size);
	uint8_t *copy = scanner->escaped.items + start;
	for (size_t i = 0; i < bytes.size; i++) {
		uint8_t byte = bytes.data[i];
		copy[i] = byte < ' ' && byte != '\n' && byte != '\r' && byte != '\t' ? '?' : byte;
	}
}

// Valgrind escapes neither control characters nor a thread's name.
static void escape(struct scanner *scanner, struct fp_bytes record)
{
	struct fp_cursor name = fp_cursor_over(record, false), rest;
	scanner->escaped.count = 0;
	if (!skip_past(&name, "<threadname>") || (rest = name, !skip_past(&rest, "</threadname>"))) {
		append(scanner, record);
		return;
	}
	append(scanner, (struct fp_bytes){record.data, record.size - name.left});
	while (name.left > rest.left + strlen("</threadname>")) {
		struct fp_bytes ahead = fp_rest(&name), byte = fp_read_bytes(&name, 1);
		bool is_escape = fp_bytes_start_with(ahead, "&amp;") || fp_bytes_start_with(ahead, "&lt;") ||
						 fp_bytes_start_with(ahead, "&gt;");
		append(scanner, *byte.data == '<'                 ? fp_bytes_of("&lt;")
						: *byte.data == '>'               ? fp_bytes_of("&gt;")
						: *byte.data == '&' && !is_escape ? fp_bytes_of("&amp;")
														  : byte);
	}
	append(scanner, fp_rest(&name));
}

// A record starts with its element, so it can hold no DTD, and hence no entity that would be fetched or expanded.
static bool parse(struct scanner *scanner, struct fp_bytes record)
{
	escape(scanner, record);
	scanner->record.elements.count = scanner->record.text.count = scanner->depth = 0;
	scanner->is_in_leaf = false;
	xmlCtxtResetPush(scanner->parser, NULL, 0, NULL, "ISO-8859-1");
	xmlCtxtUseOptions(scanner->parser, XML_PARSE_NONET);
	scanner->parser->userData = scanner;
	return xmlParseChunk(scanner->parser, (const char *)scanner->escaped.items, (int)scanner->escaped.count, 1) == 0 &&
		   scanner->parser->wellFormed && scanner->record.elements.count;
}

// Moves `rest` past the end tag, unless the same element starts again before that.
static bool find_end(struct fp_cursor *rest, struct fp_bytes name)
{
	char tail[LONGEST_NAME + 2] = "";
	*(char *)mempcpy(tail, name.data, name.size) = '>';
	// What precedes a match is at worst the element's own start tag.
	while (skip_past(rest, tail)) {
		const uint8_t *before = rest->at - name.size - 2;
		if (*before == '<')
			return false;
		if (*before == '/' && before[-1] == '<')
			return true;
	}
	return false;
}

// Deals with the next tag, and with its record if it starts a wanted one.
static void scan_tag(struct scanner *scanner, struct fp_cursor *window)
{
	const struct record_visitor *visitor = scanner->visitor;
	const uint8_t *start = window->at - 1;
	if (fp_read_literal(window, "!--")) {
		if (!skip_past(window, "-->"))
			fp_skip(window, window->left);
		return;
	}
	// The program's own messages are not escaped, so they may hold anything that looks like a tag.
	if (fp_read_literal(window, "clientmsg>")) {
		struct fp_cursor message = {.at = window->at, .left = FP_MIN(window->left, LONGEST_MESSAGE)};
		if (skip_past(&message, "</text>"))
			fp_skip(window, (size_t)(message.at - window->at));
		return;
	}
	const uint8_t *close = window->left ? memchr(window->at, '>', FP_MIN(window->left, LONGEST_NAME)) : NULL;
	struct fp_bytes name = {window->at, close ? (size_t)(close - window->at) : 0};
	if (fp_bytes_equal(name, "valgrindoutput"))
		visitor->enter(visitor->context);
	else if (fp_bytes_equal(name, "/valgrindoutput"))
		visitor->leave(visitor->context);
	if (!name.size || !visitor->wants(name))
		return;
	fp_skip(window, name.size + 1);
	struct fp_cursor rest = *window;
	if (find_end(&rest, name) && parse(scanner, (struct fp_bytes){start, (size_t)(rest.at - start)})) {
		visitor->take(visitor->context, &scanner->record);
		*window = rest;
	} else {
		scanner->broken++;
	}
}

static void scanner_deinit(struct scanner *scanner)
{
	xmlFreeParserCtxt(scanner->parser);
	FP_ARRAY_FREE(&scanner->record.elements);
	FP_ARRAY_FREE(&scanner->record.text);
	FP_ARRAY_FREE(&scanner->escaped);
}

struct fp_error *scan_xml_records(struct fp_sink *sink, struct fp_file *file, const struct record_visitor *visitor,
								  uint64_t *broken)
{
	xmlSAXHandler handler = {.initialized = XML_SAX2_MAGIC,
							 .startElementNs = on_start,
							 .endElementNs = on_end,
							 .characters = on_text,
							 .ignorableWhitespace = on_text,
							 .cdataBlock = on_text,
							 .warning = ignore_message,
							 .error = ignore_message};
	FP_AUTO(scanner_deinit) struct scanner scanner = {.visitor = visitor};
	scanner.parser = xmlCreatePushParserCtxt(&handler, &scanner, NULL, 0, NULL);
	if (!scanner.parser)
		return fp_error_new("%s: the XML parser could not be started", fp_file_path(file));
	size_t capacity = FP_MIN(fp_file_size(file) + 1, WINDOW);
	FP_AUTO_FREE uint8_t *buffer = fp_realloc(NULL, capacity, 1);
	struct fp_cursor window = {.at = buffer};
	uint64_t offset = 0;
	for (bool is_last = false; !is_last;) {
		size_t got, room = capacity - window.left;
		memmove(buffer, window.at, window.left);
		FP_TRY(fp_file_read(file, offset, buffer + window.left, room, &got));
		window = fp_cursor_over((struct fp_bytes){buffer, window.left + got}, false);
		offset += got;
		is_last = got < room;
		while (window.left > (is_last ? 0 : LONGEST_RECORD)) {
			if (fp_read_u8(&window) == '<')
				scan_tag(&scanner, &window);
		}
		fp_progress(sink, offset, fp_file_size(file));
	}
	*broken += scanner.broken;
	return NULL;
}
