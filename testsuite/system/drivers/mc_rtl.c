/* The RTL's registers and decoding. Runs from chip select 0; chip select 1 has 64 KiB. */
#include "driver.h"

enum { CSR, POC, BA_MASK, UNUSED, CSC0, TMS0, CSC1, TMS1 };
enum { ON = 1, SSRAM = 2, PROTECTED = 0x100, PLACE = 0x04200000, SELECT_SHIFT = 21 - 16 };

void on_interrupt(void)
{
}

int main(void)
{
	CHECK(MC[CSR] == 1 && MC[BA_MASK] == 0x7ff && MC[CSC0] == 0x25 && MC[TMS0] == ~0U);
	MC[CSR] = ~1U;
	MC[BA_MASK] = ~0U;
	CHECK(MC[CSR] == 0xff0007ff && MC[BA_MASK] == 0x7ff && !MC[UNUSED]);
	MC[CSC1] = PLACE >> SELECT_SHIFT | SSRAM | ON;
	*WORDS(PLACE) = 5;
	MC[CSC1] |= PROTECTED;
	report(*WORDS(PLACE));
	*WORDS(PLACE) = 6; /* a bus error, which ends the run with status 2 */
	return 0;
}
