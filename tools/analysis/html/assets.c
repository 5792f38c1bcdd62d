/* Has the assembler build the files in page/ into the program, as strings for document.c. */

/* The assembler looks where the compiler's -I points. Makefile.in has the dependencies. */
#define EMBED(file) ".incbin \"tools/analysis/html/page/" file "\"\n"
#define STRING(name, files)                                                           \
	__asm__(".pushsection .rodata\n.globl " #name "\n" #name ":\n" files ".byte " \
		"0\n.popsection")

/* clang-format off */
STRING(page_skeleton, EMBED("page.html"));

STRING(page_styles,
       EMBED("theme.css")
       EMBED("layout.css")
       EMBED("views.css"));

/* The files become one script, in which main.js starts the others. */
STRING(page_scripts,
       EMBED("dom.js")
       EMBED("report.js")
       EMBED("format.js")
       EMBED("table.js")
       EMBED("chart.js")
       EMBED("heat_grid.js")
       EMBED("heat_paint.js")
       EMBED("heat_map.js")
       EMBED("summary.js")
       EMBED("memory_map.js")
       EMBED("flame.js")
       EMBED("source.js")
       EMBED("caches.js")
       EMBED("main.js"));
/* clang-format on */
