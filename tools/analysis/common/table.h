/*
 * A report as data, and its three formats. Numbers stay exact and text stays text.
 *
 * Add the columns, then the cells row by row. Running out of memory is remembered and reported
 * by table_print, so nothing needs checking on the way.
 */
#ifndef TOOLS_ANALYSIS_COMMON_TABLE_H
#define TOOLS_ANALYSIS_COMMON_TABLE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "support/base/error.h"
#include "support/base/intern.h"
#include "tools/analysis/common/list.h"

enum table_format { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON };

/* From the value of --format. */
bool table_parse_format(const char *word, enum table_format *format, struct error *err);

enum cell_type {
	CELL_NONE, /* "-" for people, empty in CSV, null in JSON */
	CELL_TEXT,
	CELL_COUNT,
	CELL_CHANGE,  /* signed */
	CELL_ADDRESS, /* 0x and eight digits; a string in JSON */
	CELL_PERCENT, /* one decimal for people */
	CELL_REAL,
	CELL_FLAG,
};

struct cell {
	enum cell_type type;
	union {
		const char *text;
		uint64_t count; /* also an address or a flag */
		int64_t change;
		double real; /* also a percentage */
	};
};

static inline struct cell cell_none(void)
{
	return (struct cell){ .type = CELL_NONE };
}

/* NULL gives no value. A table copies the text. */
static inline struct cell cell_text(const char *text)
{
	return (struct cell){ .type = text ? CELL_TEXT : CELL_NONE, .text = text };
}

static inline struct cell cell_count(uint64_t count)
{
	return (struct cell){ .type = CELL_COUNT, .count = count };
}

static inline struct cell cell_change(int64_t change)
{
	return (struct cell){ .type = CELL_CHANGE, .change = change };
}

static inline struct cell cell_address(uint32_t address)
{
	return (struct cell){ .type = CELL_ADDRESS, .count = address };
}

static inline struct cell cell_real(double real)
{
	return (struct cell){ .type = CELL_REAL, .real = real };
}

static inline struct cell cell_flag(bool flag)
{
	return (struct cell){ .type = CELL_FLAG, .count = flag };
}

static inline struct cell cell_if(bool known, struct cell cell)
{
	return known ? cell : cell_none();
}

/* A share of nothing has no value. */
static inline struct cell cell_percent(double part, uint64_t whole)
{
	return whole ? (struct cell){ .type = CELL_PERCENT, .real = 100 * part / (double)whole }
		     : cell_none();
}

enum column_flags {
	COLUMN_FOR_PROGRAMS = 1, /* only in CSV and JSON */
	COLUMN_FOR_PEOPLE = 2,	 /* only in the table format */
	COLUMN_SPARSE = 4,	 /* the table format leaves it out if it has only zeros */
};

struct table_column {
	const char *name;
	uint32_t flags;	   /* enum column_flags */
	struct cell total; /* a last line for people, and a member of "totals" in JSON */
};

/* Lines under the table for people, members beside "rows" in JSON, left out of CSV. */
struct table_fact {
	const char *name;
	uint32_t flags; /* enum column_flags */
	struct cell value;
};

/* Makes each row as it is printed, for a table too long to hold. A row may be made twice. */
struct row_maker {
	const struct cell *(*make)(void *self, size_t row); /* NULL without memory */
	void *self;
	size_t count;
};

/* Zero-initialised is empty. */
struct table {
	const char *title;	/* a line above the table format, or NULL; not copied */
	const char *name;	/* of its rows in JSON; NULL is "rows"; not copied */
	struct table *next;	/* is printed after it, but not in CSV; not owned */
	uint64_t omitted_rows;	/* the table format says how many */
	struct row_maker maker; /* if it is set, table_print asks it and ignores the cells */
	struct bytes columns, cells, facts;
	struct intern_table texts;
	bool out_of_memory;
};

void table_free(struct table *table);

/* Returns its number. */
size_t table_add_column(struct table *table, const char *name, uint32_t flags);

/* With these names and the same flags. */
#define TABLE_ADD_COLUMNS(table, flags, ...) \
	table_add_columns((table), (flags), (const char *const[]){ __VA_ARGS__, NULL })
void table_add_columns(struct table *table, uint32_t flags, const char *const *names);

void table_add(struct table *table, struct cell cell);
void table_add_format(struct table *table, const char *format, ...) PRINTF_LIKE(2);
void table_set_total(struct table *table, size_t column, struct cell total);
void table_add_fact(struct table *table, const char *name, uint32_t flags, struct cell value);

/* A fact that says what is missing. */
void table_add_note(struct table *table, const char *note);

/* Omits the rows after the first `count`. With 0 it keeps all. */
void table_keep(struct table *table, uint64_t count);

/*
 * Puts the largest numbers of a column first, or its texts and addresses in ascending order. NULL
 * keeps the order. Fails with the nearest names.
 */
bool table_sort(struct table *table, const char *column, struct error *err);

bool table_check(const struct table *table, struct error *err);

static inline size_t table_column_count(const struct table *table)
{
	return LIST_COUNT(struct table_column, table->columns);
}

static inline const struct table_column *table_columns(const struct table *table)
{
	return LIST_ITEMS(struct table_column, table->columns);
}

static inline size_t table_row_count(const struct table *table)
{
	size_t columns = table_column_count(table);

	return columns ? table->cells.size / sizeof(struct cell) / columns : 0;
}

static inline const struct cell *table_row(const struct table *table, size_t row)
{
	return &LIST_ITEMS(struct cell, table->cells)[row * table_column_count(table)];
}

static inline const struct table_fact *table_facts(const struct table *table, size_t *count)
{
	*count = LIST_COUNT(struct table_fact, table->facts);
	return LIST_ITEMS(struct table_fact, table->facts);
}

/* SIZE_MAX if there is none. */
size_t table_find_column(const struct table *table, const char *name);

/* Flushes, and fails if any of the report was lost. */
bool table_print(const struct table *table, enum table_format format, FILE *out, struct error *err);

#endif
