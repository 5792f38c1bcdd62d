/* Imports the csr.json that LiteX writes for a SoC. */
#include "tools/machine/board/importer.h"

void litex_import(struct importer *importer, const char *json)
{
	(void)json;
	import_fail(importer, "LiteX's csr.json cannot be read yet");
}
