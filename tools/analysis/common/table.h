/*
 * A report as data, and its three formats: aligned text for people, and CSV and JSON for programs.
 * Numbers stay exact and text stays text. Add the columns, then the cells row by row.
 */
#ifndef TOOLS_ANALYSIS_COMMON_TABLE_H
#define TOOLS_ANALYSIS_COMMON_TABLE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "support/base/error.h"
#include "support/base/intern.h"
#include "support/base/vector.h"

enum table_format { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON };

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

/* `part` as a percentage of `whole`, or no value if `whole` is 0. */
static inline struct cell cell_percent(double part, uint64_t whole)
{
	return whole ? (struct cell){ .type = CELL_PERCENT, .real = 100 * part / (double)whole }
		     : cell_none();
}

enum column_flags {
	COLUMN_FOR_PROGRAMS = 1, /* only in CSV and JSON */
	COLUMN_FOR_PEOPLE = 2,	 /* only in the table format */
	COLUMN_SPARSE = 4,	 /* the table format omits the column if it has only zeros */
};

struct table_column {
	const char *name;
	uint32_t flags;	   /* enum column_flags */
	struct cell total; /* a last line for people, and a member of "totals" in JSON */
};

/* A single value: a line under the table for people, a member beside "rows" in JSON, not in CSV. */
struct table_fact {
	const char *name;
	uint32_t flags; /* enum column_flags */
	struct cell value;
};

/* Makes each row as it is printed, for a table too long to hold. A row may be made twice. */
struct row_maker {
	const struct cell *(*make)(void *self, size_t row);
	void *self;
	size_t count;
};

/* Zero-initialised is empty. */
struct table {
	const char *title;	/* a line above the table format, or NULL; not copied */
	const char *name;	/* of its rows in JSON; NULL is "rows"; not copied */
	struct table *next;	/* a further table to print, except in CSV; not owned */
	uint64_t omitted_rows;	/* the table format says how many */
	struct row_maker maker; /* if set, table_print asks it for the rows and ignores `cells` */
	VECTOR(struct table_column) columns;
	VECTOR(struct cell) cells;
	VECTOR(struct table_fact) facts;
	struct intern_table texts;
};

void table_free(struct table *table);

/* Returns the column's number. */
size_t table_add_column(struct table *table, const char *name, uint32_t flags);

/* Adds a column for each name, all with the same flags. */
#define TABLE_ADD_COLUMNS(table, flags, ...) \
	table_add_columns((table), (flags), (const char *const[]){ __VA_ARGS__, NULL })
void table_add_columns(struct table *table, uint32_t flags, const char *const *names);

void table_add(struct table *table, struct cell cell);
void table_add_format(struct table *table, const char *format, ...) PRINTF_LIKE(2);

/* Adds a cell with the numbers of the bits that are set, such as "0,2"; empty if none is. */
void table_add_bit_numbers(struct table *table, uint32_t bits);
void table_set_total(struct table *table, size_t column, struct cell total);
void table_add_fact(struct table *table, const char *name, uint32_t flags, struct cell value);

/* Adds a fact that tells the reader what the report lacks. */
void table_add_note(struct table *table, const char *note);

/* Omits the rows after the first `count`, unless that is 0. */
void table_keep(struct table *table, uint64_t count);

/*
 * Sorts the rows by a column: numbers descending, texts and addresses ascending. A NULL column
 * keeps the order. For an unknown column, the error suggests similar names.
 */
bool table_sort(struct table *table, const char *column, struct error *err);

static inline size_t table_column_count(const struct table *table)
{
	return table->columns.count;
}

static inline const struct table_column *table_columns(const struct table *table)
{
	return table->columns.items;
}

static inline size_t table_row_count(const struct table *table)
{
	size_t columns = table_column_count(table);

	return columns ? table->cells.count / columns : 0;
}

static inline const struct cell *table_row(const struct table *table, size_t row)
{
	return &table->cells.items[row * table_column_count(table)];
}

static inline const struct table_fact *table_facts(const struct table *table, size_t *count)
{
	*count = table->facts.count;
	return table->facts.items;
}

/* SIZE_MAX if there is none. */
size_t table_find_column(const struct table *table, const char *name);

/* Flushes, and fails if any of the report was lost. */
bool table_print(const struct table *table, enum table_format format, FILE *out, struct error *err);

#endif
