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
       EMBED("state.js")
       EMBED("controls.js")
       EMBED("scope.js")
       EMBED("table.js")
       EMBED("chart.js")
       EMBED("pictures.js")
       EMBED("line_chart.js")
       EMBED("costs.js")
       EMBED("table_views.js")
       EMBED("source.js")
       EMBED("flame.js")
       EMBED("timeline.js")
       EMBED("heat_grid.js")
       EMBED("heat_picture.js")
       EMBED("heat_map.js")
       EMBED("memory_map.js")
       EMBED("hierarchy.js")
       EMBED("caches.js")
       EMBED("sharing.js")
       EMBED("summary.js")
       EMBED("compare.js")
       EMBED("main.js"));
/* clang-format on */
